import { ID_SEPARATOR, type TestResult } from './report.ts';

/** The text of a changed test file, in the old tree or the new. Empty for any other file. */
export type ReadText = (file: string) => string;

/** Pairing by body compares each with each. */
const MOST_PAIRS = 250_000;

/**
 * The `gone` tests that were not renamed. A test counts as renamed if an `added` one has its name in another suite or
 * file, or contains all of its code. Deleting one test and adding a different one is not a rename.
 */
export function withoutRenamed(
  gone: TestResult[],
  added: TestResult[],
  oldText: ReadText,
  newText: ReadText,
): TestResult[] {
  const free = new Set(added);
  const bodies = new Map<TestResult, string[] | undefined>();
  const bodyOf = (test: TestResult): string[] | undefined => {
    if (!bodies.has(test)) bodies.set(test, findBody(nameOf(test), (free.has(test) ? newText : oldText)(test.file)));
    return bodies.get(test);
  };

  function unpaired(tests: TestResult[], keyOf: (test: TestResult) => string | undefined): TestResult[] {
    const waiting = new Map<string | undefined, TestResult[]>();
    for (const test of free) waiting.get(keyOf(test))?.push(test) ?? waiting.set(keyOf(test), [test]);
    waiting.delete(undefined);
    return tests.filter((test) => {
      const match = waiting.get(keyOf(test))?.shift();
      return !(match && free.delete(match));
    });
  }

  let left = unpaired(gone, (test) => partsOf(test).join(ID_SEPARATOR) || undefined);
  left = unpaired(left, (test) => nameOf(test) || undefined);
  // A plain test that was given parameters, as `test_sum` becomes `test_sum[1-2]`.
  left = unpaired(left, (test) => (free.has(test) ? test.id.replace(/\[.*\]$/, '') : test.id));
  if (left.length * free.size > MOST_PAIRS) return left;
  left = left.filter((test) => {
    const body = bodyOf(test);
    const match = body?.length && [...free].find((other) => holdsInOrder(bodyOf(other) ?? [], body));
    return !(match && free.delete(match));
  });
  // A computed name, from a parameter or the time, cannot be found in the file. Such a test counts as renamed if the
  // file runs as many tests as before, unless it was failing.
  return unpaired(left, (test) => (bodyOf(test) || test.status === 'failed' ? undefined : test.file));
}

function partsOf({ id, file }: TestResult): string[] {
  return id
    .replace(/ \(\d+\)$/, '')
    .split(ID_SEPARATOR)
    .slice(file ? 1 : 0);
}

function nameOf(test: TestResult): string {
  return partsOf(test).at(-1) ?? '';
}

/** The words and operators after a test's name, to the end of what is indented under it. Any language is written so. */
function findBody(name: string, text: string): string[] | undefined {
  const literal = name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/['"]/g, '\\\\?$&');
  // Rails names a method `test_adds_tax` for `test 'adds tax'`.
  const quoted = `(['"\`])(?:${literal}|(?<=\\btest[ (].)${literal.replace(/^test_/, '').replaceAll('_', '[ _]')})\\1`;
  const defined = `(?<=\\b(?:def|fn|func|fun|function|void) )${literal}(?= ?[(;#\\r\\n])`;
  const found = name && new RegExp(`${quoted}|${defined}`).exec(text);
  if (!found) return undefined;
  const indentOf = (line: string): number => line.search(/\S|$/);
  const lineStart = text.lastIndexOf('\n', found.index) + 1;
  const depth = indentOf(text.slice(lineStart, found.index + 1));
  const [first = '', ...rest] = text.slice(found.index + found[0].length).split('\n');
  const end = rest.findIndex((line) => line.trim() !== '' && indentOf(line) <= depth);
  const code = [first, ...rest.slice(0, end < 0 ? undefined : end)].join('\n').replace(/(?:^|\s)(?:\/\/|# ).*/g, '');
  return code.match(/\w+|[!<+*-]|={2,}/g)?.filter((word) => !/^(?:function|async|const|let|var)$/.test(word)) ?? [];
}

function holdsInOrder(words: string[], wanted: string[]): boolean {
  let at = 0;
  for (const word of words) if (word === wanted[at]) at++;
  return at === wanted.length;
}
