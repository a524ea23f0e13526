import { mkdirSync, rmSync } from 'node:fs';
import { CHAIN, type ChainStep, chainSteps } from '../../engine/chain.ts';
import { codeOf, Refusal } from '../../engine/errors.ts';
import type { Pipeline } from '../../engine/pipeline.ts';
import type { ManifestFile, RunSpec } from '../../engine/run.ts';
import type { Actor } from '../../engine/stamp.ts';
import { allCommands, distinct } from '../../engine/steps.ts';
import { asksForTeam } from '../../engine/team-request.ts';
import { clip, localDate, oneLine } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import { PRIVATE_DIR, replaceFile, syncToDisk } from '../../store/files.ts';
import { parseManifest } from '../../store/formats/manifest-file.ts';
import { readTextFile } from '../../store/formats/text-file.ts';
import { prepareRunsDir } from '../../store/project.ts';
import { noteWorktree } from '../../store/run-worktree.ts';
import { type Store, slugOf } from '../../store/store.ts';
import { newBranchFor } from '../../workspace/commit/branches.ts';
import { whyFenceIsMissing } from '../../workspace/fence/fence.ts';
import { clearRisks } from '../checks/proof-risk.ts';
import { branchNameFor } from '../delivery/commit-message.ts';
import { detectPack, rulesOf } from './active-pack.ts';
import { maskedCopyOf } from './masked-manifest.ts';
import type { ProjectSetup } from './project-setup.ts';
import { pruneIfDue } from './prune.ts';
import { MANIFEST_NAME, RunHandle, workspaceOf } from './run-handle.ts';

export interface ChainRequest {
  title: string;
  goal: string;
  steps: ChainStep[];
  manifestPath?: string;
}

export interface RunRequest {
  task: string;
  /** The person's own words, where Claude worded the task. */
  prompt?: string;
  pipeline?: string;
  manifestPath?: string;
  /** A manifest that comes from a directive rather than from a file of its own. */
  manifest?: ManifestFile;
  planOnly?: boolean;
  /** May refuse the pipeline, before the run exists. */
  vet?(pipeline: Pipeline): void;
}

type Outline = Omit<RunSpec, 'id' | 'tree' | 'branch'>;

const LONGEST_TASK = 100_000;

export async function startChain(setup: ProjectSetup, actor: Actor, request: ChainRequest): Promise<RunHandle> {
  const { title, goal, manifestPath } = request;
  if (!title.trim() || !goal.trim()) throw new Refusal('A chain needs a title and a goal.');
  const manifest = manifestPath === undefined ? undefined : readManifestFile(setup.store, manifestPath);
  const steps = chainSteps(request.steps);
  const checks = manifest?.value?.checks ?? [];
  const last = steps.at(-1);
  if (last && checks.length > 0) last.proof = distinct([...(Array.isArray(last.proof) ? last.proof : []), ...checks]);
  const outline = {
    title,
    goal,
    pipeline: CHAIN,
    steps,
    taskSteps: [],
    policyCommands: [],
    packReviewers: [],
    refineRounds: 0,
  };
  const handle = await create(setup, actor, outline, { manifest, manifestPath });
  if (actor === 'person') clearRisks(handle, allCommands(handle.run));
  return handle;
}

export async function startRun(setup: ProjectSetup, actor: Actor, request: RunRequest): Promise<RunHandle> {
  const { store, config } = setup;
  const { task, prompt, manifestPath, planOnly } = request;
  if (!task.trim()) throw new Refusal('Say what the task is.');
  if (task.length > LONGEST_TASK)
    throw new Refusal(`A task holds up to ${LONGEST_TASK} characters. Put the rest in a file, and name it.`);
  const manifest = manifestPath === undefined ? request.manifest : readManifestFile(store, manifestPath);
  const pipeline = pipelineFor(setup, request, manifest);
  request.vet?.(pipeline);
  const [pack] = await Promise.all([detectPack(store), store.searchForSecrets()]);
  const outline: Outline = {
    // Masked before it is cut, since half a secret would not be recognised later.
    title: clip(oneLine(redact(task)), 80),
    goal: task,
    request: prompt,
    pipeline: pipeline.name,
    openPipeline: namedPipeline(request) === undefined,
    steps: pipeline.steps,
    taskSteps: pipeline.taskSteps,
    policyCommands: [...config.policy, ...(pack?.codeStyleAudit ? [pack.codeStyleAudit] : [])],
    packReviewers: pack?.reviewers ?? [],
    pack: pack && (await rulesOf(store, pack)),
    refineRounds: config.refine_rounds,
  };
  return create(setup, actor, outline, { manifest, manifestPath, planOnly });
}

function namedPipeline({ pipeline, task }: RunRequest): string | undefined {
  return pipeline ?? (asksForTeam(task) ? 'team' : undefined);
}

function pipelineFor(setup: ProjectSetup, request: RunRequest, manifest: ManifestFile | undefined): Pipeline {
  const named = namedPipeline(request);
  return (named === undefined && setup.findPipeline(manifest?.value?.type)) || setup.pipeline(named ?? 'quick');
}

function readManifestFile({ project }: Store, path: string): ManifestFile {
  const text = readTextFile(path);
  return { text, value: parseManifest(text, project.root, path) };
}

async function create(
  setup: ProjectSetup,
  actor: Actor,
  outline: Outline,
  given: Pick<RunRequest, 'manifest' | 'manifestPath' | 'planOnly'>,
): Promise<RunHandle> {
  const { store } = setup;
  const { manifest, manifestPath, planOnly } = given;
  const unfenced = setup.config.fence === 'required' && whyFenceIsMissing(setup.fenceSupport);
  if (unfenced) throw new Refusal(unfenced);
  prepareRunsDir(store.project);
  const workspace = workspaceOf(store, manifest?.value?.target_repos);
  const [tree, { branch, commit: head }, newBranch] = await Promise.all([
    workspace.snapshot(),
    workspace.head(),
    newBranchFor(workspace.root, branchNameFor(outline.title)),
  ]);
  const handle = new RunHandle(setup, reserveId(store, outline.title));
  try {
    const copy = manifest && maskedCopyOf(manifest);
    if (copy) replaceFile(handle.pathOf(MANIFEST_NAME), copy.text);
    const source = manifest && manifestPath !== undefined ? { path: manifestPath, text: manifest.text } : undefined;
    handle.issue(actor, {
      type: 'create',
      spec: { ...outline, id: handle.id, tree, branch, head, newBranch, budgetUsd: setup.config.budget_usd },
      manifest: copy,
      source,
      planOnly,
    });
    syncToDisk(store.project.runsDir);
  } catch (error) {
    rmSync(handle.dir, { recursive: true, force: true });
    throw error;
  }
  // Nothing waits for it, and a failure costs only space, which `doctor` shows.
  pruneIfDue(store).catch(() => {});
  return handle;
}

function reserveId(store: Store, title: string): string {
  const today = localDate(new Date());
  for (let count = 1; ; count++) {
    const id = `${today}-${slugOf(redact(title))}${count > 1 ? `-${count}` : ''}`;
    try {
      mkdirSync(store.runDir(id), PRIVATE_DIR);
      if (store.worktree) noteWorktree(store.runDir(id), { name: store.worktree, root: store.project.root });
      return id;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}
