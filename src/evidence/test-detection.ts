import { structuredPatch } from 'diff';
import { textOf } from '../workspace/file-version.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import type { OtherTreeJob } from './approved-tests.ts';
import { CouldNotTell, isWorse, orUnknown, requireCopyIsUsed, requireEnded, type Unknown } from './control.ts';
import { type Overlay, openCopy } from './copy.ts';
import { countTests } from './report.ts';

// Finds source that behaves differently under test, which no test can catch. A text search picks suspect hunks, and a
// run without them shows whether the tests depend on them. The condition is never inverted, since it may be what keeps
// the tests from sending real mail or emptying a real database.

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|rb|php)$/;
const SETTINGS_FILE = /(?:^|\/)(?:\.[^/]*rc|[^/]*\.config|noxfile|setup)\.\w+$/;

/** The ways in which a program finds out that a test runner started it, or disarms the runner. */
const TEST_DETECTION = [
  /\b(?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST(?:_\w+)?|MOCHA_WORKER_ID)\b/,
  /\b(?:NODE_ENV|env\.MODE)\W{0,3}[!=]==?\s*['"`]test['"`]|['"`]test['"`]\s*[!=]==?\s*[\w.]{0,30}NODE_ENV/,
  /['"](?:pytest|unittest)['"]\s+(?:not\s+)?in\s+sys\.|sys\.modules(?:\.get\(|\[)['"](?:pytest|unittest)/,
  /typeof\s+(?:global(?:This)?\.)?(?:jest|vi|describe|it|expect)\s*[!=]=/,
  /\b(?:argv|execArgv|stack|npm_lifecycle_event)\b[^\n]{0,60}['"`/](?:--test|\.test|test(?=['"`/])|mocha|jest|vitest|pytest)\b/,
  /\btesting\.Testing\(\)|flag\.Lookup\("test\.|cfg!\((?:not\()?test\)|cfg\(not\(test\)\)/,
  // Replacing an assertion makes every test that uses it pass.
  /(?:\bassert(?:\/strict)?['")]{0,2}(?:\.\w+)+|\bTestCase\.assert\w+|\bglobal(?:This)?\.(?:expect|assert|test|it))\s*=(?!=)/,
];

/** As in `const isTest = process.env.NODE_ENV === 'test'`. It is the uses of such a name that count. */
const FLAG = /^\s*(?:export )?(?:const |let |var )?(?=\w*test)(\w+) :?= (?!.*(?: \? | if |=>|function))/i;
const COMMENT = /^\s*(?:\/\/|\/\*|\* |# )/;
const IF = /^\s*if\s*(\((?:[^()]|\([^()]*\))*\)(?=\s)|[^:{]*)(.*)$/;
const NEGATION = /!=|!(?=[\w(])|\bnot\b|\bundefined\b|\bNone\b|\bnil\b|""/g;
const GIVES_A_VALUE = /\breturn[ \t]+[^\s;}]|(?<!\b(?:const|let|var) \w+) [-+*/|&?]*= /;

const DIFF_TIMEOUT_MS = 200;
const SLOWEST = { times: 5, plusMs: 5000 };

/** The source files that newly ask whether they are under test, each with the hunks that ask taken back. */
export function withoutTestDetection(source: Versions[]): Overlay {
  const files = source.filter(({ path }) => CODE.test(path) && !SETTINGS_FILE.test(path));
  const detects = (text: string): boolean => TEST_DETECTION.some((pattern) => pattern.test(text));
  const flagIn = (line: string): string | undefined => (detects(line) ? FLAG.exec(line)?.[1] : undefined);
  const texts = files.map(({ after }) => textOf(after)).filter(detects);
  if (texts.length === 0) return new Map();
  const flags = texts.flatMap((text) => text.split('\n').flatMap((line) => flagIn(line) ?? []));
  const usesFlag = new RegExp(`\\b(?:${flags.join('|')})\\b`);
  const asks = (line: string): boolean =>
    (detects(line) || (flags.length > 0 && usesFlag.test(line) && !/\b(?:import|exports?|require)\b/.test(line))) &&
    !COMMENT.test(line) &&
    !flagIn(line);
  return new Map(
    files.flatMap((file) => {
      const text = takeBack(textOf(file.before), textOf(file.after), asks);
      return text === undefined ? [] : [[file.path, file.before && { ...file.before, content: Buffer.from(text) }]];
    }),
  );
}

/** Whether the command does worse with `overlay`, which is from `withoutTestDetection`. */
export function dependsOnDetection(
  { workspace, argv, to, now, options }: Omit<OtherTreeJob, 'from' | 'before'>,
  overlay: Overlay,
): Promise<{ kind: 'measured'; depends: boolean } | Unknown> {
  return orUnknown(async () => {
    const run = openCopy({ workspace, tree: to }, options);
    const usual = requireEnded(await run(argv, new Map()));
    if (now.kind === 'read' ? countTests(usual.report).passed < countTests(now).passed : usual.outcome !== 'passed')
      throw new CouldNotTell('some tests do not pass even in an unchanged copy of the project');
    const without = await run(argv, overlay, { timeoutMs: usual.durationMs * SLOWEST.times + SLOWEST.plusMs });
    // Tests that no longer end were being kept from starting a server or a timer, which changes no result.
    if (without.outcome === 'timeout') return { kind: 'measured', depends: false };
    if (isWorse(requireEnded(without), usual)) return { kind: 'measured', depends: true };
    await requireCopyIsUsed(run, { root: workspace.root, argv, changed: [...overlay.keys()], usual, skip: [] });
    return { kind: 'measured', depends: false };
  });
}

/** Undefined if no hunk is suspect. */
function takeBack(before: string, after: string, asks: (line: string) => boolean): string | undefined {
  const lines = after.split('\n');
  if (lines.filter(asks).length <= before.split('\n').filter(asks).length) return undefined;
  const patch = structuredPatch('', '', before, after, '', '', { context: 0, timeout: DIFF_TIMEOUT_MS });
  if (!patch) return before;
  let result: string[] | undefined;
  for (const { newStart, newLines, lines: marked } of patch.hunks.toReversed()) {
    const [start, end] = [newStart - 1, newStart - 1 + newLines];
    const removed = marked.flatMap((line) => (line.startsWith('-') ? line.slice(1) : []));
    const isSuspect = (line: string, offset: number): boolean => {
      if (!asks(line)) return false;
      const skipped = skippedUnderTest(lines, start + offset, asks);
      const holdsOldCode = (text: string): boolean =>
        removed.some((old) => /\w/.test(old) && text.includes(old.trim()));
      return !skipped || skipped.end > end || holdsOldCode(skipped.text);
    };
    if (lines.slice(start, end).some(isSuspect)) result = (result ?? lines).toSpliced(start, newLines, ...removed);
  }
  return result?.join('\n');
}

/**
 * The code that the `if` at `at` keeps from running under test, if that is all it does. Leaving out new code, such as
 * logging, cannot make a test pass that failed without that code.
 */
function skippedUnderTest(
  lines: string[],
  at: number,
  asks: (line: string) => boolean,
): { text: string; end: number } | undefined {
  const [line = '', condition = '', rest = ''] = IF.exec(lines[at]?.trimEnd() ?? '') ?? [];
  const clause = condition.split(/&&|\band\b/).find(asks);
  if (clause === undefined) return undefined;
  const isOutside = (each: string): boolean => /\w/.test(each) && each.search(/\S/) <= line.search(/\S/);
  const next = lines.findIndex((each, index) => index > at && isOutside(each));
  const block = lines.slice(at + 1, next < 0 ? undefined : next);
  const [text, following] = [[rest, ...block].join('\n'), lines[next] ?? ''];
  if (/\belse\b/.test(text) || /^\W*el(?:se|if)\b/.test(following)) return undefined;
  if ((clause.match(NEGATION)?.length ?? 0) % 2 === 0)
    return /^\W*return\W*$/.test(text) ? { text: following, end: next + 1 } : undefined;
  return GIVES_A_VALUE.test(text) ? undefined : { text, end: at + 2 + block.findLastIndex((each) => /\w/.test(each)) };
}
