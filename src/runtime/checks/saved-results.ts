import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandResult, TreeId } from '../../engine/evidence.ts';
import type { Argv } from '../../engine/manifest.ts';
import { codeOfTree } from '../../engine/tree-id.ts';
import type { TestReport } from '../../evidence/report.ts';
import { redact } from '../../judge/redact.ts';
import { redactAll, redactValue } from '../../judge/redact-values.ts';
import { PRIVATE_DIR, readText, replaceFile } from '../../store/files.ts';
import { digest } from '../../workspace/disk.ts';
import { PROOFS_DIR } from './running-proof.ts';

// A suite may have 50,000 tests, so the journal holds counts, and each test's result is kept beside the logs.

export interface SavedResults {
  outcome: CommandResult['outcome'];
  report: TestReport;
  /** A digest of the variables that Claude's settings and hooks added. */
  environment: string;
}

interface RunFolder {
  dir: string;
}

/** How a command last did on a tree. */
export function savedResults(run: RunFolder, argv: Argv, tree: TreeId): SavedResults | undefined {
  return readSaved(pathOf(run, 'tests', [argv, codeOfTree(tree)]));
}

export function saveResults(run: RunFolder, argv: Argv, tree: TreeId, results: SavedResults): void {
  mkdirSync(join(run.dir, PROOFS_DIR), { recursive: true, mode: PRIVATE_DIR });
  replaceFile(pathOf(run, 'tests', [argv, codeOfTree(tree)]), JSON.stringify(results));
}

/** Does `work` once for each `key` in a run, whichever process asks. */
export async function remembered<Value>(run: RunFolder, key: unknown[], work: () => Promise<Value>): Promise<Value> {
  const path = pathOf(run, 'compared', key);
  const known = readSaved<Value>(path);
  if (known) return known;
  const text = JSON.stringify(await work(), redactValue);
  replaceFile(path, text);
  return JSON.parse(text);
}

/** Test names may hold secrets, and so may a parser's complaint. Every report is masked before use, so that saved and fresh ones compare alike. */
export function masked(report: TestReport): TestReport {
  if (report.kind !== 'read') return redactAll(report);
  const ids = report.tests.map(({ id }) => id).join('\n');
  if (redact(ids) === ids) return report;
  return { ...report, tests: report.tests.map((test) => ({ ...test, id: redact(test.id) })) };
}

function pathOf({ dir }: RunFolder, kind: string, key: unknown[]): string {
  return join(dir, PROOFS_DIR, `${kind}-${digest(JSON.stringify(key))}.json`);
}

export function readSaved<Value>(path: string): Value | undefined {
  try {
    return JSON.parse(readText(path) ?? '');
  } catch {
    return undefined;
  }
}
