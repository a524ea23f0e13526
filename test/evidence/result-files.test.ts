import { expect, test } from 'vitest';
import { scratchDir } from '../support/scratch.ts';
import { run } from './support.ts';

const JUNIT = `<?xml version="1.0"?>
<testsuites><testsuite name="Cart">
  <testcase classname="CartTest" name="adds &amp; totals" file="tests/CartTest.php"/>
  <testcase classname="CartTest" name="empties"><failure><![CDATA[<testcase name="not one"/>]]></failure></testcase>
  <testcase name="later"><skipped/></testcase>
</testsuite></testsuites>`;
const TAP = `TAP version 14
# Subtest: cart
    ok 1 - adds
    not ok 2 - empties
      ---
      output: |
        ok 9 - not one
      ...
    1..2
not ok 1 - cart
ok 2 - later # SKIP
1..2
`;

const read = (text, line = 'cp given out/results') =>
  run(scratchDir({ given: text, 'out/results': text, 'tests/CartTest.php': '' }), line, { resultFiles: ['./out/*'] });
const asOnWindows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

test.each([JUNIT, asOnWindows(JUNIT)])('JUnit XML is read', async (text) => {
  expect((await read(text)).lines).toEqual([
    'failed CartTest > empties',
    'passed tests/CartTest.php > CartTest > adds & totals',
    'skipped Cart > later',
  ]);
});

test.each([
  TAP,
  asOnWindows(TAP),
  TAP.replaceAll('\n', ' \n'),
  TAP.replaceAll('\n', '\r'),
  TAP.replace(/(?:not )?ok .*/g, '\x1b[32m$&\x1b[0m'),
])('TAP is read', async (text) => {
  const { lines, report } = await read(text);
  expect(lines).toEqual(['failed cart', 'failed cart > empties', 'passed cart > adds', 'skipped later']);
  expect(report.cutShort).toBe(false);
});

test.each(['1..3\nok 1\n', 'ok 1\n', '1..2\nok 1\nBail out!\n'])(
  'TAP that stops early is cut short: %j',
  async (text) => {
    expect((await read(text)).report.cutShort).toBe(true);
  },
);

test('a file that the command did not write is not read, and one written again unchanged is', async () => {
  expect((await read(JUNIT, 'true')).report).toEqual({ kind: 'exit-code-only' });
  expect((await read(JUNIT, 'cp -p out/results x && cp -p x out/results')).report.kind).toBe('read');
});

test.each([
  ['cut off', JUNIT.slice(0, 150)],
  ['not JUnit', '<html></html>'],
  ['empty', ''],
  ['binary', Buffer.alloc(1000, 7)],
  ['an entity bomb', '<!DOCTYPE a [<!ENTITY b "&b;&b;">]><testsuite><testcase name="&b;"/></testsuite>'],
  ['nested without end', `<testsuite>${'<a>'.repeat(200_000)}`],
  ['indented without end', `${' '.repeat(400_000)}ok 1\n`],
])('a file that is %s could not be read', async (_, text) => {
  expect((await read(text)).report).toEqual({ kind: 'unreadable', why: expect.stringContaining('out/results') });
});

test('a huge file is refused unread', async () => {
  const { report } = await read('', 'dd if=/dev/null of=out/results bs=1048576 seek=4096');
  expect(report).toEqual({ kind: 'unreadable', why: expect.stringContaining('more than 64 MB') });
});
