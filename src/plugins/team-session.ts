import { join } from 'node:path';
import type { StatusWord } from '../engine/evidence.ts';
import type { LaneView, StepStatus, StepView } from '../view/model.ts';
import { type FileInfo, type Files, filesUnder, foldersIn, latestChange, readRows, readStart } from './disk.ts';
import { TEAM_SESSION } from './folders.ts';
import { type Candidate, choices, type Gate, inferProgress, type Reading, reportedStep } from './reading.ts';
import { firstSentence, labelled, linesOf, section, textOf, timeOf } from './scan.ts';
import { statusIn } from './status-of.ts';
import { plannedTasks } from './team-tasks.ts';

// claude-plugin-pnpm keeps no log. Like the plugin itself, this counts a phase as over once its file exists.

type Phase = [id: string, worker: string, files: RegExp];

const PLANNING: Phase[] = [
  ['request', 'lead', /^prompt\.md$/],
  ['clarify', 'designer', /^designer\/clarify\.md$/],
  ['explore', 'designer', /^designer\/explore\.md$/],
  ['requirements', 'designer', /^requirements\.md$/],
  ['research', 'researcher', /^researcher\/.*findings.*\.md$/],
  ['refine', 'designer', /^designer\/(?:refine|discovery)\.md$/],
  ['plan', 'planner', /^team-plan\.md$/],
  ['plan review', 'plan-reviewer', /^plan-review\.md$/],
];
const BUILD: Phase = ['build', 'coder', /^(?:architect|coder[^/]*|tester)\//];
const FINISHING: Phase[] = [
  ['security audit', 'security-auditor', /^security-auditor\//],
  ['finish', 'finisher', /^finisher\//],
  ['verify', 'verifier', /^verifier\/|^validation-report\.md$/],
];
const DEBUGGING: Phase[] = ['investigation', 'patterns', 'hypotheses', 'root-cause'].map((name) => [
  name,
  'investigator',
  new RegExp(`^${name}\\.md$`),
]);

const STEP_STATUS: Partial<Record<StatusWord, StepStatus>> = {
  PARTIAL: 'active',
  NEEDS_CONTEXT: 'active',
  BLOCKED: 'failed',
  ERRORS_REMAINING: 'failed',
};

export function teamRuns(root: string): Candidate[] {
  const home = join(root, TEAM_SESSION);
  return foldersIn(home)
    .filter((name) => !name.startsWith('_'))
    .map((name) => {
      const dir = join(home, name);
      return { source: 'claude-plugin-pnpm', name, dir, activityFiles: [], read: () => readSession(dir, home) };
    });
}

function readSession(dir: string, home: string): Reading | undefined {
  const files = filesUnder(dir, 1);
  const names = [...files.keys()];
  const has = ([, , pattern]: Phase): boolean => names.some((name) => pattern.test(name));
  if (![...PLANNING, BUILD, ...FINISHING, ...DEBUGGING].some(has)) return undefined;
  const isDebug = DEBUGGING.some(has) && !files.has('team-plan.md');
  const steps = (): StepView[] => (isDebug ? DEBUGGING.map((phase) => phaseStep(phase, files)) : teamSteps(files, has));
  const outcome = isOver(files, isDebug) ? (isDebug ? 'root cause found' : 'verified') : undefined;
  const request = readStart(files.get('prompt.md'));
  const problem = (): string => section(readStart(files.get('requirements.md')), 'problem');
  return {
    goal: firstSentence(section(request, '(?:raw |user |original )*request') || request || problem()),
    pipeline: isDebug ? 'debug' : 'team',
    steps: () => inferProgress(steps(), outcome !== undefined),
    updatedAt: latestChange(files),
    outcome,
    details: () => ({
      artifacts: files,
      lanes: [...folderLanes(files, outcome !== undefined), ...(outcome ? [] : runningAgents(home, files))],
      gate: steps().some(({ status }) => status === 'waiting') ? planGate(files) : undefined,
    }),
  };
}

function teamSteps(files: Files, has: (phase: Phase) => boolean): StepView[] {
  const planning = PLANNING.map((phase) => phaseStep(phase, files));
  // Not every plan asks for a security audit.
  const finishing = FINISHING.filter((phase, index) => index > 0 || has(phase)).map((phase) => phaseStep(phase, files));
  const tasks = plannedTasks(files);
  const isFinishing = FINISHING.some(has);
  const hasBegun = has(BUILD) || isFinishing || tasks.some(({ status }) => status !== 'queued');
  const isReviewed = planning.at(-1)?.status === 'reported';
  const build = reportedStep('build', 'coder', has(BUILD) ? (isFinishing ? 'reported' : 'active') : 'queued');
  return [
    ...planning.map(
      (step): StepView => (hasBegun && step.status === 'active' ? { ...step, status: 'reported' } : step),
    ),
    reportedStep('approval', 'lead', hasBegun ? 'reported' : isReviewed ? 'waiting' : 'queued'),
    ...(tasks.length > 0 ? tasks : [build]),
    ...finishing,
  ];
}

function phaseStep([id, worker, pattern]: Phase, files: Files): StepView {
  const file = newestMatch(files, pattern);
  if (!file) return reportedStep(id, worker, 'queued');
  const word = statusIn(file);
  const header = id === 'refine' ? readStart(file, 2048) : '';
  const round = labelled(header, 'round');
  const isOpen = file.size === 0 || /in.progress/i.test(labelled(header, 'status') ?? '');
  const status = isOpen ? 'active' : ((word && STEP_STATUS[word]) ?? 'reported');
  const detail = round ? `round ${round}` : word === 'CLEAN' ? undefined : word;
  return reportedStep(id, worker, status, { detail, endedAt: status === 'reported' ? file.changedAt : undefined });
}

/** The verifier also runs between phases, so its report alone ends nothing. */
function isOver(files: Files, isDebug: boolean): boolean {
  const isReported = (id: string): boolean =>
    [...FINISHING, ...DEBUGGING].some((phase) => phase[0] === id && phaseStep(phase, files).status === 'reported');
  if (isDebug) return isReported('root-cause');
  const ledger = linesOf(readStart(files.get('build-state.md')));
  const isOpen = ledger.some((line) => /\bAC-?\d/.test(line) && /\b(?:pending|failed|needs-human)\b/.test(line));
  return !isOpen && isReported('verify') && (files.has('validation-report.md') || isReported('finish'));
}

function planGate(files: Files): Gate | undefined {
  const subject = files.get('team-plan.md');
  return (
    subject && {
      step: 'approval',
      question: "Approve the team's plan?",
      details: plannedTasks(files).map(({ title }) => title),
      subject,
      choices: choices({ APPROVE: 'start the team', REVISE: 'ask for changes', REPLAN: 'plan again', BLOCK: 'stop' }),
    }
  );
}

/** Each agent writes into a folder of its own. */
function folderLanes(files: Files, hasEnded: boolean): LaneView[] {
  const reports = [...files].filter(([name]) => /\/.*\.md$/.test(name) && !/^(?:evidence|proposals)\//.test(name));
  const folderOf = (name: string): string => name.slice(0, name.indexOf('/'));
  const latest = new Map(reports.toSorted(([, a], [, b]) => a.changedAt - b.changedAt).map((r) => [folderOf(r[0]), r]));
  return [...latest].flatMap(([id, [name, file]]): LaneView[] => {
    const action = firstSentence(section(readStart(file), 'in progress'));
    const status = statusIn(file) ?? (action && !/^none\b/i.test(action) && !hasEnded ? 'working' : undefined);
    const task = name.slice(id.length + 1, -'.md'.length);
    return status ? [{ id, role: id, task, action, status, startedAt: file.changedAt }] : [];
  });
}

/** All teams share one lifecycle log, so only agents that started after this team's first file count. */
function runningAgents(home: string, files: Files): LaneView[] {
  const since = Math.min(...[...files.values()].map(({ changedAt }) => changedAt));
  const rows = readRows(join(home, '_observability/lifecycle.ndjson'));
  return [...new Map(rows.map((row) => [textOf(row.agent_id), row]))].flatMap(([id, row]): LaneView[] => {
    const [role, startedAt = 0] = [textOf(row.agent_type), timeOf(row.ts)];
    const isRunning = /start/i.test(textOf(row.event)) && startedAt >= since;
    return id && isRunning ? [{ id, role, task: role, status: 'working', startedAt }] : [];
  });
}

function newestMatch(files: Files, pattern: RegExp): FileInfo | undefined {
  let newest: FileInfo | undefined;
  for (const [name, file] of files) if (pattern.test(name) && file.changedAt >= (newest?.changedAt ?? 0)) newest = file;
  return newest;
}
