import * as z from 'zod';
import type { ReportKind } from '../../engine/pipeline.ts';
import type { RoleSpec } from '../agent.ts';
import { isObject, type Json } from './json-settings.ts';
import { TOOLS, type ToolName } from './tool-schemas.ts';

// A tool's definition is sent with every request, so each worker is offered only what its step can use.

export interface ListedTool {
  name: string;
  description: string;
  inputSchema: { type: 'object' };
}

const ONLY_FOR_LEAD: ToolName[] = ['start_chain', 'start_run', 'step_done', 'interrupt'];

/** The fields of a report that only some kinds of step fill. */
const KINDS_WITH: Record<string, ReportKind[]> = {
  manifest: ['manifest', 'plan'],
  recall: ['manifest'],
  commit_message: ['notes'],
  findings: ['findings'],
  criteria: ['criteria'],
  tasks: ['plan'],
  securityAudit: ['plan'],
  settled: ['refinement'],
  options: ['choice'],
  decision: ['decision'],
};

/** These are enforced, and a refusal names them, but they are far above what a model sends. */
const LIMITS = new Set(['$schema', 'minLength', 'maxLength', 'minItems', 'maxItems', 'maximum', 'default']);

/** `fork` says that builders share the lead's list. */
export function listTools(role: RoleSpec | undefined, fork: boolean): ListedTool[] {
  const own = role?.isFork ? undefined : role;
  return (Object.keys(TOOLS) as ToolName[])
    .filter((name) => (own ? isForRole(name, own) : name !== 'acknowledge' || fork))
    .map((name) => {
      const schema = name === 'report' && own ? reportSchema(own.report) : schemaOf(name);
      // The lead's list is also in conversations with no run, so its brief spells the report out instead.
      const listed =
        own || name === 'start_chain' || name === 'start_run' ? schema : outline(schema, name === 'report');
      return { name, description: TOOLS[name].description, inputSchema: { ...listed, type: 'object' } };
    });
}

/** The JSON Schema of the report that a kind of step hands in. */
export function reportSchema(kind: ReportKind): Json {
  const schema = schemaOf('report');
  return {
    ...schema,
    properties: mapFields(schema, (field, name) => (KINDS_WITH[name]?.includes(kind) === false ? undefined : field)),
  };
}

function isForRole(name: ToolName, { writes, report }: RoleSpec): boolean {
  if (name === 'widen_scope') return writes || report === 'plan';
  return name === 'undo_writes' ? writes : !ONLY_FOR_LEAD.includes(name);
}

function schemaOf(name: ToolName): Json {
  const schema = z.toJSONSchema(TOOLS[name].inputSchema, { io: 'input' });
  return JSON.parse(JSON.stringify(schema, (key, value) => (LIMITS.has(key) ? undefined : value)));
}

function outline(schema: Json, onlyTypes: boolean): Json {
  return {
    ...schema,
    properties: mapFields(schema, (field) => (onlyTypes ? { type: field.type } : { ...field, description: undefined })),
  };
}

function mapFields({ properties }: Json, change: (field: Json, name: string) => Json | undefined): Json {
  const fields = Object.entries(isObject(properties) ? properties : {});
  return Object.fromEntries(
    fields.map(([name, field]) => [name, change(field as Json, name)]).filter(([, field]) => field),
  );
}
