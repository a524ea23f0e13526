import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import type { Pipeline, Role } from '../../engine/pipeline.ts';
import { PACKAGE_ROOT } from '../package-root.ts';
import type { Project } from '../project.ts';
import { composePipeline, type Outline, toPipeline } from './pipeline-compose.ts';
import { pipelineFaults, type StepFault } from './pipeline-faults.ts';
import { type PipelineEntry, pipelineSchema } from './pipeline-schema.ts';
import { stagesSchema, translateStages } from './pipeline-stages.ts';
import { loadRoles } from './role-file.ts';
import { filesIn, type NamedFile, readTextFile, YAML_EXTENSION } from './text-file.ts';
import { openYaml, readYamlFile } from './yaml-file.ts';

export type LoadedPipeline = Pipeline & { builtIn: boolean };

/** agent-pipeline keeps these beside its pipelines, and people copy the whole folder. */
const NOT_A_PIPELINE = /^action-classification$|-template$/;

const builtInOutlines = new Map<string, Outline>();

/** The built-in pipelines, and the project's own from `pipelines/` in its steplamp folder. */
export function loadPipelines(project: Pick<Project, 'home'>): Map<string, LoadedPipeline> {
  const pipelines = new Map<string, LoadedPipeline>();
  for (const { name } of builtInFiles()) {
    pipelines.set(name, { ...toPipeline(name, builtInOutline(name)), builtIn: true });
  }
  const files = filesIn(join(project.home, 'pipelines'), YAML_EXTENSION).filter(
    ({ name }) => !NOT_A_PIPELINE.test(name),
  );
  const roles = files.length > 0 ? loadRoles(project) : new Map<string, Role>();
  for (const file of files) {
    if (pipelines.get(file.name)?.builtIn === false) {
      throw new Refusal(`${file.path}: another file there is also the pipeline ${file.name}. Keep one.`);
    }
    pipelines.set(file.name, { ...readProjectPipeline(file, roles), builtIn: false });
  }
  return pipelines;
}

function builtInFiles(): NamedFile[] {
  return filesIn(join(PACKAGE_ROOT, 'src/pipelines'), YAML_EXTENSION);
}

function builtInOutline(name: string): Outline {
  const outline =
    builtInOutlines.get(name) ??
    composePipeline(readYamlFile(join(PACKAGE_ROOT, 'src/pipelines', `${name}.yaml`), pipelineSchema), library());
  builtInOutlines.set(name, outline);
  return outline;
}

function library(): Map<string, () => Outline> {
  return new Map(builtInFiles().map(({ name }) => [name, (): Outline => builtInOutline(name)]));
}

function readProjectPipeline({ name, path }: NamedFile, roles: ReadonlyMap<string, Role>): Pipeline {
  const text = readTextFile(path);
  const file = openYaml(text, path);
  const hasStages = Object.keys(file.raw).some((key) => key.toLowerCase() === 'stages');
  const entry: PipelineEntry = hasStages ? translateStages(file.as(stagesSchema), roles) : file.as(pipelineSchema);
  const outline = composePipeline(entry, library());
  const pipeline = toPipeline(name, outline);
  const faults = outline.faults.length > 0 ? outline.faults : pipelineFaults(pipeline, roles);
  if (faults.length === 0) return pipeline;
  throw new Refusal(faults.map((fault) => `${path}:${lineOf(fault, text)}: ${sentence(fault)}`).join('\n'));
}

function sentence({ step, message }: StepFault): string {
  return step ? `The step ${step} ${message}` : message;
}

/** A step may be inherited or translated, so its line is found by its id, and is 1 where the file never names it. */
function lineOf({ step }: StepFault, text: string): number {
  const names = step ? `(?:id|name)["']?\\s*:\\s*["']?${step}(?![\\w-])` : '(?:extends|without)["\']?\\s*:';
  const pattern = new RegExp(`\\b${names}`, 'i');
  return text.split(/\r\n?|\n/).findLastIndex((line) => pattern.test(line)) + 1 || 1;
}
