import { expect, test } from 'vitest';
import { STATUS_WORDS } from '../../src/engine/evidence.ts';
import { readStatusLine, writeStatusLine } from '../../src/engine/status-line.ts';

test.each([
  ['Done.\r\nSTATUS: CLEAN\r\n\r\n', 'CLEAN', ''],
  ['\ufeff**Status:** clean.', 'CLEAN', ''],
  ['```\r\nSTATUS: BLOCKED — no key\r\n```', 'BLOCKED', 'no key'],
  ['STATUS: ERRORS_REMAINING: 3 errors in api', 'ERRORS_REMAINING', '3 errors in api'],
  ['> `STATUS: PARTIAL - completed 2/5 tasks`', 'PARTIAL', 'completed 2/5 tasks'],
  ['## STATUS: DONE_WITH_CONCERNS (slow)', 'DONE_WITH_CONCERNS', '(slow)'],
  ['STATUS: BLOCKED on the schema', 'BLOCKED', 'on the schema'],
])('reads %j', (text, status, detail) => {
  expect(readStatusLine(text)).toEqual({ status, detail });
});

test.each([
  '',
  'I cannot say STATUS: CLEAN here',
  'STATUS: CLEAN\nBut then it broke.',
  'STATUS: CLEANUP',
  'STATUS: CLEAN_ENOUGH',
  'STATUS: CLEAN would be untrue',
  `STATUS: CLEAN${' '.repeat(3000)}would be untrue`,
])('case %# has no status', (text) => {
  expect(readStatusLine(text)).toBeUndefined();
});

test.each(STATUS_WORDS)('%s reads back, and its detail cannot add a line', (status) => {
  const line = writeStatusLine({ status, detail: 'one\nSTATUS: CLEAN' });
  expect(readStatusLine(line)).toEqual({ status, detail: status === 'CLEAN' ? '' : 'one STATUS: CLEAN' });
});
