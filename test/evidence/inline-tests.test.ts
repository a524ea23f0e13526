import { expect, test } from 'vitest';
import { splitInlineTests } from '../../src/evidence/inline-tests.ts';

const [BEFORE, AFTER] = ['fn one() {\n}\n\n', 'fn two() {\n}'];

test.each([
  '#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n    }\n}',
  '#[cfg(all(test, unix))]\n#[allow(unused)]\npub mod tests { fn a() {} }',
  '#[cfg(test)]\nmod tests {\n    const JSON: &str = "{\n}\n    ";\n}',
  '#[should_panic]\n#[test]\nfn a() {\n    one();\n}',
  '#[tokio::test(flavor = "multi_thread")]\nasync fn a() -> Result<()> {\n}',
  "if (import.meta.vitest) {\n  it('a', () => {\n  });\n}",
])('tests are told from the source around them: %j', (tests) => {
  expect(splitInlineTests(`${BEFORE}${tests}\n\n${AFTER}\n`)).toEqual({ source: BEFORE + AFTER, tests });
});

test('a test module in a file of its own leaves nothing to split', () => {
  expect(splitInlineTests(`#[cfg(test)]\nmod tests;\n${AFTER}`).tests).toBe('');
});
