import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { StepSpec } from '../src/engine/pipeline.ts';
import { configSchema } from '../src/store/formats/config.ts';
import { manifestSchema } from '../src/store/formats/manifest-file.ts';
import { canWrite } from '../src/store/formats/pipeline-faults.ts';
import { loadPipelines } from '../src/store/formats/pipeline-file.ts';
import { pipelineSchema, stepSchema } from '../src/store/formats/pipeline-schema.ts';
import { loadRoles } from '../src/store/formats/role-file.ts';
import { PACKAGE_ROOT } from '../src/store/package-root.ts';
import { commandDocs } from './command-docs.ts';
import { familyTable } from './family-table.ts';
import { keyDocs } from './key-docs.ts';
import { limitDocs } from './limit-docs.ts';
import { code, table } from './markdown.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const NO_PROJECT = { home: join(PACKAGE_ROOT, 'schemas') };
const GENERATED = /(<!-- generated: ([\w-]+) -->\n)[\s\S]*?(<!-- end -->)/g;

/** What each generated file should hold, by its path from the package's root. */
export function generatedFiles(): Map<string, string> {
  const manifestFile = z.union([manifestSchema, z.object({ pipeline_run: manifestSchema })]);
  const schemas = Object.entries({ manifest: manifestFile, config: configSchema, pipeline: pipelineSchema }).map(
    ([name, schema]) => {
      const json = JSON.stringify({ title: `steplamp ${name}`, ...toJson(schema) }, null, 2);
      return [`schemas/${name}.schema.json`, `${json}\n`] as const;
    },
  );
  const tables = referenceTables();
  const pages = ['commands', 'judge', 'manifest', 'pipelines'].map((topic) => {
    const path = `docs/${topic}.md`;
    const page = readFileSync(join(PACKAGE_ROOT, path), 'utf8');
    return [path, page.replace(GENERATED, (_, start, name, end) => `${start}${tables[name]}\n${end}`)] as const;
  });
  return new Map([...schemas, ...pages, ['docs/keys.md', keyDocs()]]);
}

function toJson(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
}

function referenceTables(): Record<string, string> {
  const pipelines = [...loadPipelines(NO_PROJECT).values()].map(({ name, description, steps, taskSteps }) => [
    code(name),
    description,
    outline(steps) + (taskSteps.length > 0 ? `. For each task: ${outline(taskSteps)}` : ''),
  ]);
  const roles = [...loadRoles(NO_PROJECT).values()].map(({ name, description, tools, model, effort = '' }) => [
    code(name),
    description,
    canWrite(tools) ? 'yes' : 'no',
    model ?? "the lead's",
    effort,
  ]);
  return {
    commands: commandDocs(),
    limits: limitDocs(),
    families: familyTable(),
    manifest: fieldTable(manifestSchema),
    config: fieldTable(configSchema),
    pipeline: fieldTable(pipelineSchema),
    step: fieldTable(stepSchema),
    pipelines: table(['Pipeline', 'Use it for', 'Steps'], pipelines),
    roles: table(['Role', 'Job', 'Writes', 'Model', 'Effort'], roles),
  };
}

function outline(steps: StepSpec[]): string {
  return steps.map(({ id, gate }) => (gate ? `**${id}**` : id)).join(', ');
}

function fieldTable(schema: z.ZodType): string {
  return table(['Key', 'Meaning'], fieldRows(toJson(schema), ''));
}

function fieldRows({ properties = {}, required = [] }: JsonSchema, prefix: string): string[][] {
  return Object.entries(properties as Record<string, JsonSchema>).flatMap(([key, field]) => {
    if (field.properties) return fieldRows(field, `${prefix}${key}.`);
    const choices = field.enum ?? (field.items as JsonSchema | undefined)?.enum;
    const defaults = [field.default ?? []].flat();
    const sentences = [
      field.description,
      required.includes(key) && 'Required.',
      choices && `${field.enum ? 'One' : 'Any'} of ${choices.map(code).join(', ')}.`,
      defaults.length > 0 && `By default, ${defaults.map(code).join(' and ')}.`,
    ];
    return [[code(prefix + key), sentences.filter(Boolean).join(' ')]];
  });
}
