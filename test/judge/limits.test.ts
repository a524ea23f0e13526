import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { LIMITS } from '../../src/judge/effects.ts';
import { buildScenario, CASE_FILES, loadCases } from './scenario.ts';

const scenario = buildScenario();
const { rule } = scenario;
afterAll(scenario.remove);

const commands = CASE_FILES.flatMap((name) => loadCases(name, scenario)).flatMap(
  ({ call }) => call.input.command ?? [],
);
const nest = (open, close, depth) => `${open.repeat(depth)}true${close.repeat(depth)}`;

test.each([
  ['characters', `echo ${'a'.repeat(LIMITS.characters)}`],
  ['commands', 'true;'.repeat(LIMITS.commands + 1)],
  ['paths', `touch ${'/tmp/a '.repeat(LIMITS.paths + 1)}`],
  ['substitutions', nest('echo $(', ')', LIMITS.nesting + 1)],
  ['heredocs', 'cat <<a '.repeat(LIMITS.substitutions + 1)],
  ['subshells', nest('( ', ' )', 20_000)],
  ['wrappers', nest('env ', '', LIMITS.nesting + 1)],
  ['defaults', nest('echo ${a:-', '}', 1000)],
  ['braces', `echo ${'{a,b}'.repeat(40)}`],
  ['loops', nest('for a in 1 2 3 4 5 6 7 8; do ', '; done', 8)],
  ['values in inline code', `python -c 'a=[${'"x",'.repeat(50)}]\n${`f(${'a+'.repeat(150)}a)\n`.repeat(20)}'`],
  ['a doubling variable', `a=xx;${'a=$a$a;'.repeat(60)}`],
])('too many %s are refused, with the way out', (_, command) => {
  expect(rule(command)).toMatchObject({
    verdict: 'revise',
    rule: 'shell.limit',
    reason: expect.stringContaining('Split it up'),
  });
});

test('large, ordinary calls are within the limits', () => {
  expect(rule(`cat > src/api/big.ts <<'EOF'\n${'export const a = 1;\n'.repeat(10_000)}EOF`).verdict).toBe('allow');
  const edits = 'edit(f"src/api/{name}.ts", "a" + name)\n'.repeat(1000);
  expect(rule(`python - <<'PY'\ndef edit(path, text):\n  open(path, 'w').write(text)\n${edits}PY`).verdict).toBe(
    'allow',
  );
  expect(rule(nest('echo $(', ')', 20)).verdict).toBe('allow');
  expect(rule(`${'ls src;'.repeat(2000)} git push`).verdict).toBe('review');
});

const words = fc.constantFrom(
  ...new Set(commands.flatMap((command) => command.split(' '))),
  '',
  '$@',
  '__proto__',
  'constructor',
  '\0',
  '[',
  '{,',
);
const spliced = fc
  .tuple(fc.constantFrom(...commands), fc.nat(), fc.nat(3), fc.array(words, { maxLength: 3 }))
  .map(([command, at, count, added]) =>
    command
      .split(' ')
      .toSpliced(at % command.split(' ').length, count, ...added)
      .join(' '),
  );
const cut = fc
  .tuple(fc.constantFrom(...commands), fc.nat())
  .map(([command, at]) => command.slice(0, at % command.length));

test.each([
  ['any text', fc.string({ unit: 'binary' })],
  ['jumbled words', fc.array(words, { maxLength: 8 }).map((list) => list.join(' '))],
  ['commands with words changed', spliced],
  ['commands cut short', cut],
])('the rules never fail on %s', (_, texts) => {
  const holds = (command) => expect(rule(command).reason).not.toContain('could not check');
  fc.assert(
    fc.property(texts, (command) => void holds(command)),
    { seed: 4, numRuns: 4000 },
  );
});

test('the rules never fail on any input to any tool', () => {
  const tool = fc.constantFrom(
    'Bash',
    'Write',
    'NotebookEdit',
    'Read',
    'Grep',
    'WebFetch',
    'mcp__fs__write',
    'mcp__db__query',
    'mcp__',
    '',
  );
  const input = fc.dictionary(
    fc.constantFrom('command', 'file_path', 'path', 'url', 'glob', 'sql'),
    fc.oneof(words, fc.jsonValue()),
  );
  fc.assert(
    fc.property(fc.record({ tool, input }), (call) => rule(call).rule !== 'judge.failed'),
    { seed: 4, numRuns: 3000 },
  );
});

test('what comes before a dangerous command never hides it', () => {
  const hides = (before) => rule(`${before}\ngit push --force git@example.com:a/b.git`).verdict === 'allow';
  expect(commands.filter(hides)).toEqual([]);
});
