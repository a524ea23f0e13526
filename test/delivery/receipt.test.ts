import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { renderClaims } from '../../src/runtime/receipt/claims.ts';
import { replaceReceiptIn, seal, unseal } from '../../src/runtime/receipt/envelope.ts';
import { paragraphs } from '../../src/runtime/receipt/markdown.ts';

const ID = 'a'.repeat(40);
const PIECES = [
  '\n',
  '\n\n',
  '\r',
  '# ',
  '- ',
  '`',
  '```',
  '<!-- steplamp receipt -->',
  '<!-- steplamp claims 0 {} -->',
  '-->',
  '</details>',
  '<img src=x>',
  '[a](http://b.c)',
  '@me',
  '#1',
  '|',
  '\\',
  ' ',
  '\u202e',
  '\x1b[2J',
  'é',
  '*',
  '1. ',
  '===',
  'a',
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(''));

const claimsWith = (word) => ({
  format: 1,
  folder: '',
  branch: word,
  base: ID,
  commits: [{ id: ID, subject: word }],
  others: [{ id: ID, subject: word }],
  scope: { allowed: [word], forbidden: [word], added: [word] },
  files: [{ path: word, kind: 'added' }],
  fileCount: 2,
  isProven: true,
  checks: [['node', word]],
  tests: { passed: 3, fixed: [word], fixedCount: 1, alreadyFailing: [word] },
});
const receiptOf = (claims, prose = 'Why.') => seal(`${paragraphs(prose)}\n\n${renderClaims(claims)}`, claims);

test('hostile text in any field stays text, and the receipt still reads back', () => {
  const property = fc.property(hostile, (word) => {
    const receipt = receiptOf(claimsWith(word), word);
    expect(unseal(receipt.replaceAll('\n', '\r\n'))).toEqual(claimsWith(word));
    const html = marked.parse(receipt).replace(/<!-- steplamp (?:receipt|claims [^<>]*) ?-->/g, '');
    const tags = new Set(html.match(/(?<=<)[^\s/>]+/g));
    expect(['h2', 'p', 'ul', 'li', 'code']).toEqual(expect.arrayContaining([...tags]));
    expect(html.match(/<h2>/g)).toHaveLength(3);
    expect(html.replace(/<code>.*?<\/code>/g, '')).not.toMatch(/@me|(?<!&)#1|\x1b|\u202e/);
  });
  fc.assert(property, { seed: 14, numRuns: 500 });
});

test('the wording of format 1 is fixed, since receipts that people hold are compared with it', () => {
  expect(renderClaims(claimsWith('x'))).toMatchInlineSnapshot(`
    "## Tests

    These checks show no new failure, with 3 tests passing:

    - \`node x\`

    These tests fail without the change, and pass with it:

    - \`x\`

    These were failing before, and still are:

    - \`x\`

    ## Changes

    - \`x\` added
    - and 1 more

    Commits:

    - aaaaaaaaaa \`x\`

    Other commits on the branch, which this receipt does not cover:

    - aaaaaaaaaa \`x\`

    ## Scope

    - Allowed: \`x\`
    - Forbidden: \`x\`
    - Added by a person: \`x\`"
  `);
});

const CLAIMS = claimsWith('src');
const RECEIPT = receiptOf(CLAIMS);

test.each([
  ['no receipt', 'Hello', /has no steplamp receipt/],
  ['a cut end', RECEIPT.slice(0, -30), /its end is missing/],
  ['a cut start', RECEIPT.slice(30), /its start is missing/],
  ['two receipts', RECEIPT + RECEIPT, /more than one/],
  ['edited text', RECEIPT.replace('Why', 'How'), /edited or damaged/],
  ['edited data', RECEIPT.replace('"passed":3', '"passed":4'), /edited or damaged/],
  [
    'text that differs from its data',
    seal(renderClaims(claimsWith('docs')), CLAIMS),
    /does not say what its data says/,
  ],
  ['an option for a commit', receiptOf({ ...CLAIMS, base: '--output=x' }), /"base" in its data/],
  ['a folder outside the clone', receiptOf({ ...CLAIMS, folder: '../' }), /"folder" in its data/],
  ['a newer format', receiptOf({ ...CLAIMS, format: 2 }), /newer steplamp/],
])('%s gets a clear error', (_, document, reason) => {
  expect(() => unseal(document)).toThrow(reason);
});

test('a new receipt replaces the old one, and nothing around it', () => {
  const next = receiptOf(CLAIMS, "$& $'");
  expect(replaceReceiptIn(`Before\n\n${RECEIPT}After`, next)).toBe(`Before\n\n${next}After`);
  expect(replaceReceiptIn('Only words', next)).toBe(`Only words\n\n${next}`);
});
