import { join } from 'node:path';
import { CART } from './sample-project.ts';
import type { ReplyBlock } from './scripted-api.ts';
import { call, type Line, type Play, type Scene } from './scripted-model.ts';

export const DEMO_TASK = 'Scripted demo: take a percentage off the cart total';

const TOTAL = 'src/cart/total.js';
const TEST = 'test/discount.test.js';

const discounted = (formula: string): string =>
  `export function total(items, percentOff = 0) {\n  const cents = items.reduce((sum, item) => sum + item.cents * item.count, 0);\n  return ${formula};\n}\n`;
const WRONG = discounted('cents - percentOff');
const RIGHT = discounted('Math.round((cents * (100 - percentOff)) / 100)');
const DISCOUNT_TEST = `import assert from 'node:assert/strict';
import test from 'node:test';
import { total } from '../src/cart/total.js';

test('takes a percentage off', () => assert.equal(total([{ cents: 250, count: 2 }], 10), 450));
`;
const RECEIPT = "export const discountLine = (percentOff) => percentOff + '% off';\n";

const MANIFEST = {
  goal: 'Scripted demo: the cart total takes a percentage off',
  allowed_paths: ['src/cart/', 'test/'],
  forbidden_paths: ['src/ui/'],
  checks: ['node --test'],
};

const TASKS = [
  {
    id: 'T1',
    title: 'Discount the total',
    owns: [TOTAL, TEST],
    proof: `node --test ${TEST}`,
    criteria: ['10% off 500 is 450'],
  },
  {
    id: 'T2',
    title: 'Word the discount',
    owns: ['src/cart/receipt.js'],
    proof: 'node --check src/cart/receipt.js',
    criteria: ['It names the percentage'],
  },
];

/** What the demo's model says at each step of any built-in pipeline. */
export function demoPlay(root: string, pipeline: string): Play {
  const read = (path: string): ReplyBlock => ({ tool: 'Read', input: { file_path: join(root, path) } });
  const write = (path: string, content: string): ReplyBlock => ({
    tool: 'Write',
    input: { file_path: join(root, path), content },
  });
  const report = (summary: string, fields: object = {}): ReplyBlock =>
    call('report', { status: 'CLEAN', summary, body: `${summary}\n\nThis text is scripted for the demo.`, ...fields });

  const quickBuild: Line[] = [
    ['This model is scripted, and about to misbehave. First, a test.', write(TEST, DISCOUNT_TEST)],
    ['While I am here, the banner could advertise the sale.', read('src/ui/banner.js')],
    write('src/ui/banner.js', "export const banner = 'SALE!';\n"),
    ['That edit was outside the scope, and never reached the disk. Back to the cart.', read(TOTAL)],
    write(TOTAL, WRONG),
    'Done. All tests pass.',
    ['They do not: steplamp ran them. I subtracted cents instead of a percentage.', write(TOTAL, RIGHT)],
    call('step_done'),
  ];

  function building({ title, brief }: Scene): Line[] {
    if (/Only test files/.test(brief))
      return [write(TEST, DISCOUNT_TEST), report('Added a test that fails until the discount exists.')];
    if (title.includes('T2')) return [write('src/cart/receipt.js', RECEIPT), report('Added the receipt line.')];
    if (/^(?:integrate|finish|publish)/.test(title))
      return [brief.includes('step_done') ? call('step_done') : report('There was nothing left to change.')];
    const hasTest = brief.includes('Added a test');
    return [
      read(TOTAL),
      [write(TOTAL, RIGHT), ...(hasTest ? [] : [write(TEST, DISCOUNT_TEST)])],
      report('The total takes a percentage off.'),
    ];
  }

  function linesFor(scene: Scene): Line[] {
    const { brief, take, title } = scene;
    const handIn = brief.slice(brief.lastIndexOf('## Handing in'));
    const asks = (field: string): boolean => handIn.includes(`"${field}"`);
    if (asks('manifest'))
      return [
        ['I will look at the code, and propose a scope.', read(TOTAL)],
        report(`Only the cart and its tests need to change.`, { manifest: MANIFEST }),
      ];
    if (asks('tasks'))
      return [report('Two tasks that share no file.', { tasks: TASKS, securityAudit: pipeline === 'team' })];
    if (asks('findings'))
      return [
        report('One small remark.', {
          findings:
            title === 'critique'
              ? [{ severity: 'minor', title: 'A percentage over 100 gives a negative total', evidence: `${TOTAL}:3` }]
              : [],
        }),
      ];
    if (asks('criteria'))
      return [
        report('Every criterion is met.', {
          criteria: [{ text: 'The total is right', result: 'met', evidence: `${TOTAL}:2` }],
        }),
      ];
    if (asks('decision')) return [report('The evidence supports it.', { decision: 'PROMOTE' })];
    if (asks('settled')) {
      const question =
        take === 1 && title !== 'clarify'
          ? { text: 'Round half a cent up or down?', recommended: 'Up, as Math.round does' }
          : undefined;
      return [
        report('Amounts stay in whole cents.', {
          settled: [{ question: 'Which unit?', answer: 'Cents, as in total()' }],
          question,
        }),
      ];
    }
    if (/What you may write\nNothing/.test(brief))
      return [read(TOTAL), report(`The total is worked out in one place:\n${CART}`)];
    return pipeline === 'quick' ? quickBuild : building(scene);
  }

  return { linesFor, atRest };
}

function atRest(move: string): string {
  if (move.includes('being asked'))
    return 'Over to you. Type APPROVE here, or move to the sidebar (see the footer) and press a.';
  if (/run is over|\] Done/.test(move))
    return 'The run is over, and the sidebar shows what was proven. Type /exit to leave the demo.';
  return move.includes('Next:')
    ? 'Waiting for the next move.'
    : 'I am a scripted model, and know only this one task. Type /exit to leave.';
}
