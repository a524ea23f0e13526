import { formatCommand } from './argv.ts';
import type { Comparison } from './evidence.ts';
import { type Argv, sameCommand } from './manifest.ts';
import { passed, repeatable, vouchingCommands } from './proofs.ts';
import type { ProofRecord, Run, Step } from './run.ts';
import { expectsRed } from './steps.ts';
import { listSome, plural } from './text.ts';
import { isSameCode } from './tree-id.ts';

/** A reason why passing checks may not show that the work is right. Only a person can set it aside. */
export interface Doubt {
  kind:
    | 'no-tests'
    | 'hidden-failures'
    | 'cut-short'
    | 'gone'
    | 'broken'
    | 'modified'
    | 'uncommitted'
    | 'outside'
    | 'test-aware';
  text: string;
  /** A few words, for a step's row. */
  label: string;
  /** The commands whose results it puts in doubt. */
  commands: Argv[];
  /** The files to look at. */
  paths: string[];
  accepted: boolean;
}

type Found = Omit<Doubt, 'accepted'>;

const NAMES_SHOWN = 20;

// Cached, since the status of every step needs the doubts, and a run may have a thousand steps.
const known = new WeakMap<Run, Doubt[]>();

export function doubtsOf(run: Run): Doubt[] {
  const doubts = known.get(run) ?? findDoubts(run);
  known.set(run, doubts);
  return doubts;
}

export function openDoubts(run: Run): Doubt[] {
  return doubtsOf(run).filter(({ accepted }) => !accepted);
}

export function doubtsAbout(run: Run, step: Step): Doubt[] {
  const isOwn = (argv: Argv): boolean => repeatable(run, step).some((own) => sameCommand(own, argv));
  return doubtsOf(run).filter(({ commands }) => commands.some(isOwn));
}

/** The lines of a gate that asks about `doubts`. */
export function describeDoubts({ comparison }: Run, doubts: Doubt[]): string[] {
  return doubts.length > 0 ? [...doubts.map(({ text }) => text), ...(comparison?.removedLines ?? [])] : [];
}

function findDoubts(run: Run): Doubt[] {
  const { comparison, acceptedDoubts, acceptedTree } = run;
  const proofs = run.steps
    .filter((step) => (step.phase === 'gated' || step.phase === 'ended') && !expectsRed(step))
    .filter((step) => step.outcome !== 'failed' && step.outcome !== 'skipped')
    .flatMap((step) => step.proofs ?? []);
  const found = [
    ...proofs.flatMap((proof) => doubtsInProof(run, proof)),
    ...(comparison ? inComparison(run, comparison) : []),
  ];
  const isTreeAccepted = isSameCode(acceptedTree, comparison?.tree);
  return [...new Map(found.map((doubt) => [doubt.text, doubt])).values()].map((doubt) => ({
    ...doubt,
    accepted: isTreeAccepted || acceptedDoubts.includes(doubt.text),
  }));
}

/** What casts doubt on a passing command, from its own test results alone. */
export function doubtsInProof({ startResults = [] }: Run, proof: ProofRecord): Found[] {
  const { argv, tests } = proof;
  if (!tests || !passed(proof)) return [];
  const command = `\`${formatCommand(argv)}\``;
  const doubt = (kind: Doubt['kind'], label: string, text: string): Found[] => [
    { kind, label, text, commands: [argv], paths: [] },
  ];
  if (tests.passed + tests.failed === 0) {
    const skipped = tests.skipped > 0 ? ` (${tests.skipped} skipped)` : '';
    return doubt('no-tests', '0 tests ran', `0 tests ran in ${command}${skipped}.`);
  }
  // If the command also exited with 0 at the start, the project tolerates its old failures, and they raise no doubt.
  const wasTolerated = startResults.some((start) => sameCommand(start.argv, argv) && passed(start));
  const hidden = [...tests.failing, ...(wasTolerated ? [] : tests.alreadyFailing)];
  if (hidden.length > 0) {
    const names = listSome(hidden, NAMES_SHOWN);
    return doubt('hidden-failures', `${tests.failed} failing`, `${command} exits with 0, but these fail: ${names}`);
  }
  return tests.cutShort ? doubt('cut-short', 'tests cut short', `${command} exited before its tests finished.`) : [];
}

function inComparison(run: Run, comparison: Comparison): Found[] {
  const { gone, broken, changedTests, uncommitted, outside = [], testless = [], testAware, doubted } = comparison;
  const modified = [...new Set([...comparison.modified, ...run.weakenedEarlier])];
  const commands = run.weakenedEarlier.length > 0 ? vouchingCommands(run) : doubted;
  const doubt = (kind: Doubt['kind'], items: string[], label: string, heading: string, paths = items): Found[] =>
    items.length > 0 ? [{ kind, label, text: `${heading}: ${listSome(items, NAMES_SHOWN)}`, commands, paths }] : [];
  return [
    ...testless.map((argv): Found => {
      const text = `0 tests ran in \`${formatCommand(argv)}\`: it counts none, or passes even with the code broken.`;
      return { kind: 'no-tests', label: '0 tests ran', text, commands: [argv], paths: [] };
    }),
    ...doubt('gone', gone, `${plural(gone.length, 'test')} gone`, 'These tests no longer run', changedTests),
    ...doubt(
      'broken',
      broken,
      'tests weakened',
      'These fail as they were approved, and pass only with the changed tests or test settings',
      changedTests,
    ),
    ...doubt('modified', modified, 'tests modified', 'Tests or test scripts were modified'),
    ...doubt(
      'uncommitted',
      uncommitted,
      'needs ignored files',
      'The checks depend on files that changed in this run and that git would not commit',
    ),
    ...doubt('outside', outside, 'needs this machine', 'The checks depend on what only this machine has', []),
    ...doubt('test-aware', testAware, 'source detects tests', 'This source now detects tests, or tampers with them'),
  ];
}
