import { existsSync } from 'node:fs';
import { structuredPatch } from 'diff';
import { whyCannotFail } from '../../engine/argv.ts';
import { CHAIN } from '../../engine/chain.ts';
import { choicesAt } from '../../engine/gates.ts';
import type { Keyword } from '../../engine/keywords.ts';
import { promotionObjections } from '../../engine/promotion.ts';
import type { Gate, Run } from '../../engine/run.ts';
import { LOCKFILES, type Scope } from '../../engine/scope.ts';
import { failuresAtStart, usesChecks } from '../../engine/start.ts';
import { grantedPaths } from '../../engine/steps.ts';
import { showCommand } from '../../judge/redact-values.ts';
import { authorOf, type Entry } from '../../memory/entry.ts';
import { quoteEntry } from '../../memory/recall.ts';
import { riskOf } from '../../runtime/checks/proof-risk.ts';
import { subjectOf } from '../../runtime/runs/gate-decisions.ts';
import { entriesGiven } from '../../runtime/runs/remembered.ts';
import { MANIFEST_NAME, type RunHandle, scopeIn } from '../../runtime/runs/run-handle.ts';
import { readText } from '../../store/files.ts';
import type { DocumentRef, GateView } from '../../view/model.ts';
import { overlapWarnings } from '../../view/overlaps.ts';

const DIFF_TIME_LIMIT_MS = 200;

/** All that a person is shown of a gate. `files` are the project's, for counting those in scope. */
export function gateView(handle: RunHandle, gate: Gate, files?: string[]): GateView {
  const { run, store } = handle;
  const { id, hash, kind, question, openedAt, commands = [], paths = [] } = gate;
  const manifest = gate.approvesManifest ? run.manifest?.value : undefined;
  const scope = manifest && scopeIn(store, manifest, grantedPaths(run));
  const subject = subjectOf(run, gate);
  const isManagers = run.steps.some((step) => gate.steps.includes(step.id) && step.report === 'decision');
  const choices = Object.entries(choicesAt(run, gate)) as [Keyword, string][];
  return {
    id,
    hash,
    kind,
    question,
    openedAt,
    commands,
    extraRuns: extraRunsNotice(handle, gate),
    paths,
    goal: manifest?.goal,
    doubts: gate.doubts,
    warnings: [
      ...(manifest?.checks.length === 0 && commands.length === 0
        ? ['There are no checks, so the work can only end as claimed, not as proven.']
        : []),
      ...commands.flatMap((argv) => warningsAbout(handle, argv)),
      ...(kind === 'check' ? [] : failuresAtStart(run)),
      ...overlapWarnings(store, run, gate),
    ],
    details: [
      ...(gate.details ?? []),
      ...(isManagers ? promotionObjections(run, run.tree).map((why) => `Not promoted, ${why}`) : []),
    ],
    memories: manifest && entriesGiven(handle).map(memoryView),
    scope: scope && scopeView(scope, store.project.root, files),
    findings:
      kind === 'step' || kind === 'takeover' || kind === 'closing'
        ? run.steps.flatMap(({ result }) => result?.findings ?? [])
        : [],
    subject: subjectRef(handle, gate, subject),
    sinceLastVersion: sinceLastVersion(handle, run, gate, subject),
    choices: choices.map(([keyword, label]) => ({
      keyword,
      label,
      note: kind === 'question' && keyword === 'REVISE' ? 'required' : 'optional',
    })),
  };
}

function memoryView(entry: Entry): NonNullable<GateView['memories']>[number] {
  return { id: entry.id.slice(0, 6), author: authorOf(entry), text: quoteEntry(entry) };
}

/** Whoever approves a command should know that it will run more than once. */
function extraRunsNotice({ run, setup }: RunHandle, { commands = [], approvesManifest, kind }: Gate): string[] {
  if (commands.length === 0 || (!approvesManifest && kind !== 'chain')) return [];
  const now = run.pipeline !== CHAIN && !run.approvedManifest && usesChecks(run);
  return [
    ...(now ? ['The checks also run now, before any work.'] : []),
    ...(setup.config.extra_runs ? ['Tests may run again in a copy of the project (setting: extra_runs).'] : []),
  ];
}

function warningsAbout(handle: RunHandle, argv: string[]): string[] {
  const [risk, weakness] = [riskOf(handle, argv), whyCannotFail(argv)];
  return [
    ...(risk ? [`Careful with ${showCommand(argv)}: ${risk}`] : []),
    ...(weakness ? [`${showCommand(argv)} cannot fail: ${weakness}`] : []),
  ];
}

function scopeView(scope: Scope, root: string, files: string[] | undefined): GateView['scope'] {
  const isAllowed = (path: string): boolean => scope.standingOf(path) === 'allowed';
  const lockfiles = LOCKFILES.filter(
    (name) => !scope.allowed.includes(name) && existsSync(`${root}/${name}`) && isAllowed(name),
  );
  return { allowed: scope.allowed, forbidden: scope.forbidden, lockfiles, fileCount: files?.filter(isAllowed).length };
}

function subjectRef(handle: RunHandle, gate: Gate, name: string | undefined): DocumentRef {
  // With doubts about the tests, VIEW opens their diff instead of the report, which is still listed as an artifact.
  return name !== undefined && !gate.doubts?.length && existsSync(handle.pathOf(name))
    ? { kind: 'file', path: handle.pathOf(name), title: name }
    : { kind: 'diff', gate: gate.id };
}

function sinceLastVersion(handle: RunHandle, run: Run, gate: Gate, subject: string | undefined): string | undefined {
  const approved = subject === MANIFEST_NAME && gate.approvesManifest ? run.approvedManifest?.text : undefined;
  const before = approved ?? (run.turnedDown?.artifact === subject ? run.turnedDown?.text : undefined);
  if (before === undefined || subject === undefined) return undefined;
  const now = subject === MANIFEST_NAME ? run.manifest?.text : readText(handle.pathOf(subject));
  const patch = structuredPatch(subject, subject, before, now ?? '', '', '', {
    context: 1,
    timeout: DIFF_TIME_LIMIT_MS,
    stripTrailingCr: true,
  });
  return patch?.hunks.flatMap(({ lines }) => lines).join('\n') || undefined;
}
