import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { describeExplanation, explainCommand, explainStream } from '../../src/cli/explain.ts';
import { buildScenario } from './scenario.ts';

const { context, root, remove } = buildScenario();
afterAll(remove);

test('answers every line with one line, the bad ones too', async () => {
  const payload = (command, cwd) => JSON.stringify({ tool_name: 'Bash', tool_input: { command }, cwd });
  const lines = [
    `\ufeff${payload('ls')}`,
    '{"tool_name":',
    '',
    'null',
    payload('touch a.ts', `${root}/src/api`),
    payload('git push'),
  ];
  const output = new PassThrough();
  const printed = text(output);
  await explainStream(Readable.from([lines.join('\r\n')]), output, context);
  output.end();
  const answers = (await printed)
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(answers.map(({ verdict }) => verdict)).toEqual(['allow', 'block', 'block', 'block', 'allow', 'review']);
  expect(answers[1].error).toContain('tool_name');
  expect(answers[4]).toMatchObject({ class: 'reversible_write', writes: ['src/api/a.ts'] });
});

test('describes a verdict without letting a path act on the terminal', () => {
  expect(describeExplanation(explainCommand("touch $'a\\ec.ts'", context, root))).toMatchInlineSnapshot(`
    "verdict  block (it does not run)
    class    reversible_write
    reason   a␛c.ts is outside allowed_paths. Put scratch files in a temp folder and work inside the approved scope, or ask for this path with mcp__steplamp__widen_scope.
    rule     scope.outside
    writes   a␛c.ts"
  `);
});
