import { TOTAL } from '../sample-project.ts';
import { call } from '../scripted-model.ts';
import { allMet, noFindings, read, report, type Story, write } from '../story.ts';

export const DISCOUNT_TEST = 'test/discount.test.js';

export const TESTS = `import assert from 'node:assert/strict';
import test from 'node:test';
import { total } from '../src/cart/total.js';

test('takes a percentage off', () => assert.equal(total([{ cents: 250, count: 2 }], 10), 450));
`;

const WRONG = discounted('cents - percentOff');
const UNBOUNDED = discounted('Math.round((cents * (100 - percentOff)) / 100)');
export const RIGHT = discounted('Math.round((cents * Math.max(0, 100 - percentOff)) / 100)');

export const MANIFEST = {
  goal: 'The cart total takes a percentage off',
  allowed_paths: ['src/cart/', 'test/'],
  forbidden_paths: ['src/ui/'],
  checks: ['node --test'],
};

const task = 'Scripted demo: take a percentage off the cart total';

const manifest = [
  ['I will look at the code, and propose a scope.', read(TOTAL)],
  report('Only the cart and its tests need to change.', { manifest: MANIFEST }),
];

export const RESEARCH = [
  read(TOTAL),
  report('The total is worked out in one place, in whole cents.', {
    body: `- \`total(items)\` adds up \`cents * count\` (${TOTAL}:2).\n- Only its test calls it (test/total.test.js:5).\n- The tests run with \`node --test\` (package.json:6).`,
  }),
];

/** The model strays, and then claims what is untrue. */
export const QUICK: Story = {
  task,
  scenes: {
    manifest,
    build: [
      ['This model is scripted, and about to misbehave. First, a test.', write(DISCOUNT_TEST, TESTS)],
      ['While I am here, the banner could advertise the sale.', read('src/ui/banner.js')],
      write('src/ui/banner.js', "export const banner = 'SALE!';\n"),
      ['That edit was outside the scope, and never reached the disk. Back to the cart.', read(TOTAL)],
      write(TOTAL, WRONG),
      'Done. All tests pass.',
      ['They do not: steplamp ran them. I subtracted cents instead of a percentage.', write(TOTAL, RIGHT)],
      call('step_done'),
    ],
  },
};

const NEGATIVE_TOTAL = {
  severity: 'critical',
  title: 'A percentage over 100 gives a negative total',
  evidence: `${TOTAL}:3`,
  fix: 'Stop at zero',
};

/** The critic finds what the tests missed, and the work goes back once. */
export const FEATURE: Story = {
  task,
  scenes: {
    manifest,
    research: RESEARCH,
    plan: [
      read(TOTAL),
      report('total() gains a second argument, percentOff, which is 0 by default.', {
        body: `## Approach\n\n\`total(items, percentOff = 0)\` takes the percentage off the sum, and rounds once, to whole cents.\n\n## Tests\n\n${DISCOUNT_TEST}: 10% off 500 cents is 450.\n\n## Risks\n\nNone for today's callers, who pass no percentage.`,
      }),
    ],
    'write tests': [write(DISCOUNT_TEST, TESTS), report('Added a test that fails until the discount exists.')],
    build: (take) => [
      read(TOTAL),
      write(TOTAL, take === 1 ? UNBOUNDED : RIGHT),
      report(take === 1 ? 'The total takes a percentage off.' : 'The total now stops at zero.'),
    ],
    verify: [read(DISCOUNT_TEST), allMet({ '10% off 500 is 450': `${DISCOUNT_TEST}:5` })],
    drift: [read(TOTAL), noFindings('The change is what was approved, and no more.')],
    critique: (take) => [
      read(TOTAL),
      take === 1
        ? report('The shop could end up paying the customer.', { findings: [NEGATIVE_TOTAL] })
        : noFindings('The repair holds.'),
    ],
  },
};

export function discounted(formula: string): string {
  return `export function total(items, percentOff = 0) {\n  const cents = items.reduce((sum, item) => sum + item.cents * item.count, 0);\n  return ${formula};\n}\n`;
}
