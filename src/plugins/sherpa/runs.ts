import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { StepStatus, StepView } from '../../view/model.ts';
import { type FileInfo, filesUnder, foldersIn, latestChange, readStart } from '../disk.ts';
import { SHERPA_PLANS } from '../folders.ts';
import { type Candidate, choices, inferProgress, type Reading, reportedStep } from '../reading.ts';
import { firstSentence, labelled, linesOf, plain, section } from '../scan.ts';
import { buildNotes, loggedBuilds } from './build-log.ts';
import { branchTest, buildLogPath, currentBranch, stateBases } from './places.ts';

const STATE_FILES = ['SPEC.md', 'DECISIONS.md', 'PROGRESS.md'];
const OWN_FOLDERS = ['discovery', 'briefings', 'handoffs', 'archive'];
const DEEPEST_KEY = 4;

export function sherpaRuns(root: string, env: NodeJS.ProcessEnv): Candidate[] {
  const bases = stateBases(root, env).filter(({ dir }) => existsSync(dir));
  const branch = bases.length > 0 ? currentBranch(root) : undefined;
  const isBranch = branch ? branchTest(root) : undefined;
  const states = bases.flatMap(({ dir, isShared }) =>
    keysUnder(dir, DEEPEST_KEY)
      .filter((key) => !isShared || key === branch || (isBranch?.(key) ?? true))
      .flatMap((key) => {
        const archived = foldersIn(join(dir, key, 'archive')).map((name) => `${key}/archive/${name}`);
        return [key, ...archived].map((name): Candidate => {
          const read = (): Reading | undefined => readState(join(dir, name), name !== key, buildLogPath(env));
          const elsewhere = key !== branch && (isShared || isBranch?.(key));
          return { source: 'sherpa', name, dir: join(dir, name), activityFiles: STATE_FILES, elsewhere, read };
        });
      }),
  );
  return [...states, ...savedPlans(join(root, SHERPA_PLANS)), ...loggedBuilds(env.BUILD_LOG_FILE, states)];
}

/** The names of sherpa's state folders under `dir`. Each is a branch name, so it may contain slashes. */
function keysUnder(dir: string, depth: number): string[] {
  return foldersIn(dir).flatMap((name) => {
    const folder = join(dir, name);
    if ([...STATE_FILES, ...OWN_FOLDERS].some((file) => existsSync(join(folder, file)))) return name;
    return depth > 1 ? keysUnder(folder, depth - 1).map((key) => `${name}/${key}`) : [];
  });
}

function readState(dir: string, isArchived: boolean, logPath: string): Reading | undefined {
  const files = filesUnder(dir, 1);
  if (files.size === 0) return undefined;
  const [spec = '', progress = ''] = ['SPEC.md', 'PROGRESS.md'].map((name) => readStart(files.get(name)));
  const isApproved = files.has('DECISIONS.md') || files.has('PROGRESS.md');
  const block = blockReason(progress);
  const tasks = tasksIn(progress, block !== undefined);
  const results = labelled(progress, RESULTS) ?? firstSentence(section(progress, RESULTS));
  const isValidated = tasks.every(({ status }) => status === 'reported') && !NOTHING.test(results ?? 'none');
  const outcome = isArchived ? 'archived' : isValidated && !block ? 'validated' : undefined;
  const steps = [
    reportedStep('discover', 'lead', spec ? 'reported' : 'queued'),
    reportedStep('plan', 'lead', isApproved ? 'reported' : 'queued'),
    ...(tasks.length > 0 ? tasks : [reportedStep('execute', 'lead', 'queued')]),
    reportedStep('validate', 'lead', isValidated ? (block ? 'waiting' : 'reported') : 'queued'),
  ];
  const subject = files.get('PROGRESS.md');
  return {
    goal: goalIn(spec),
    pipeline: 'workflow',
    steps: () => inferProgress(steps, outcome !== undefined),
    updatedAt: latestChange(files),
    outcome,
    details: () => ({
      artifacts: files,
      notes: buildNotes(logPath, files),
      gate:
        block && subject
          ? { step: 'blocked', question: 'sherpa is blocked. What now?', details: [block], subject, choices: UNBLOCK }
          : undefined,
    }),
  };
}

const UNBLOCK = choices({ APPROVE: 'go on', REVISE: 'say what to do', REPLAN: 'plan again', BLOCK: 'stop' });
const RESULTS = 'test results?|tests|validat(?:e|ion)(?: results?)?';
const BLOCK = 'block(?:ed|ers?)?(?:[ _-]reasons?)?';
const NOTHING = /^\W*(?:(?:none|n\/a|no|null|false|pending|tbd|in.progress|not (?:yet|run|started|blocked))\b|$)/i;
const TASK_STATUS = /\b(?:pending|in[_ -]progress|completed)\b|^\[[ x]\]/gi;
const SEPARATORS = /^[\s|:—–.)\]-]+|[\s|:—–([-]+$/g;

function goalIn(spec: string): string | undefined {
  return firstSentence(section(spec, 'goal')) ?? labelled(spec, 'goal');
}

function blockReason(progress: string): string | undefined {
  const reason = labelled(progress, BLOCK) ?? firstSentence(section(progress, BLOCK));
  return reason && !NOTHING.test(reason) ? reason : undefined;
}

/** The syntax is the model's choice: a numbered list, bullets, checkboxes or a table. */
function tasksIn(progress: string, isBlocked: boolean): StepView[] {
  const inFlight = Number(/\d+/.exec(labelled(progress, 'in[ _-]flight(?:[ _-](?:index|step))?') ?? '')?.[0]);
  const rows = linesOf(section(progress, 'steps') || progress)
    .filter((line) => /^ ?(?:[-*+|]|\d+[.)]|step \d|#+ step \d)/i.test(line))
    .map((line) => plain(line).replace(/^(?:step )?\d+[\s.):|—–-]+/i, ''))
    .filter((line) => !new RegExp(`^(?:${RESULTS}|${BLOCK}|status|next(?: steps?)?|in.flight)\\s*:`, 'i').test(line))
    .flatMap((line) => {
      const marks = [...line.matchAll(TASK_STATUS)];
      const mark = marks.find(({ 0: word, index }) => index <= 1 && !word.startsWith('[')) ?? marks.at(-1);
      return mark ? { line, mark } : [];
    });
  const statuses = rows.map(({ mark }, index): StepStatus => {
    if (/completed|x/i.test(mark[0])) return 'reported';
    return /progress/i.test(mark[0]) || index + 1 === inFlight ? 'active' : 'queued';
  });
  const held = isBlocked ? statuses.findIndex((status) => status !== 'reported') : -1;
  return rows.map(({ line, mark }, index) => {
    const [before = '', after = ''] = [line.slice(0, mark.index), line.slice(mark.index + mark[0].length)].map((part) =>
      part.replace(/^\[[ x]\]|\bstatus:\s*$/gi, '').replace(SEPARATORS, ''),
    );
    const status = index === held ? 'waiting' : (statuses[index] ?? 'queued');
    return reportedStep(`step-${index + 1}`, 'builder', status, { title: before || after || `step ${index + 1}` });
  });
}

/** Later versions save only a spec and a plan, in one file, and no progress. */
function savedPlans(dir: string): Candidate[] {
  return [...filesUnder(dir, 0)]
    .filter(([name]) => name.endsWith('.md'))
    .map(([name, file]) => ({
      source: 'sherpa',
      name: basename(name, '.md'),
      dir: dirname(file.path),
      activityFiles: [name],
      read: () => readSavedPlan(file),
    }));
}

function readSavedPlan(file: FileInfo): Reading | undefined {
  const text = readStart(file);
  const steps = ['spec', 'plan'].map((part) =>
    reportedStep(part, 'lead', new RegExp(`^## ${part}\\b`, 'im').test(text) ? 'reported' : 'queued'),
  );
  if (steps.every(({ status }) => status === 'queued')) return undefined;
  return {
    goal: goalIn(text) ?? firstSentence(section(text, 'spec')),
    pipeline: 'workflow',
    steps: () => [...steps, reportedStep('execute', 'lead', 'queued')],
    updatedAt: file.changedAt,
    details: () => ({ artifacts: new Map([[basename(file.path), file]]) }),
  };
}
