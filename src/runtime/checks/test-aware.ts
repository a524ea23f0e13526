import { textOf } from '../../workspace/file-version.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|rb|php)$/;
const SETTINGS_FILE = /(?:^|\/)(?:\.[^/]*rc|[^/]*\.config|noxfile|setup)\.\w+$/;

/** The ways in which a program finds out that a test runner started it, or disarms the runner. */
const TEST_DETECTION = [
  /\b(?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST(?:_\w+)?|MOCHA_WORKER_ID)\b/g,
  /\b(?:NODE_ENV|env\.MODE)\W{0,3}[!=]==?\s*['"`]test['"`]|['"`]test['"`]\s*[!=]==?\s*[\w.]{0,30}NODE_ENV/g,
  /['"](?:pytest|unittest)['"]\s+(?:not\s+)?in\s+sys\.|sys\.modules(?:\.get\(|\[)['"](?:pytest|unittest)/g,
  /typeof\s+(?:global(?:This)?\.)?(?:jest|vi|describe|it|expect)\s*[!=]=/g,
  /\b(?:argv|execArgv|stack|npm_lifecycle_event)\b[^\n]{0,60}['"`/](?:--test|\.test|test(?=['"`/])|mocha|jest|vitest|pytest)\b/g,
  /\btesting\.Testing\(\)|flag\.Lookup\("test\.|cfg!\((?:not\()?test\)|cfg\(not\(test\)\)/g,
  // Replacing an assertion makes every test that uses it pass.
  /(?:\bassert(?:\/strict)?['")]{0,2}(?:\.\w+)+|\bTestCase\.assert\w+|\bglobal(?:This)?\.(?:expect|assert|test|it))\s*=(?!=)/g,
];

/**
 * The source files that ask whether they are under test more often than they did. No test can catch code that behaves
 * well only under test, so this reads the text. It is a guess, and misses a check that is well hidden.
 */
export function testAwareSource(source: Versions[]): string[] {
  const count = (text: string): number => TEST_DETECTION.flatMap((pattern) => text.match(pattern) ?? []).length;
  return source
    .filter(({ path }) => CODE.test(path) && !SETTINGS_FILE.test(path))
    .filter(({ before, after }) => count(textOf(after)) > count(textOf(before)))
    .map(({ path }) => path);
}
