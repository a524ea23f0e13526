import { CART, TOTAL } from '../sample-project.ts';
import { allMet, noFindings, read, report, type Story, write } from '../story.ts';

const TEST = 'test/no-count.test.js';

const REPRODUCTION = `import assert from 'node:assert/strict';
import test from 'node:test';
import { total } from '../src/cart/total.js';

test('an item with no count is one item', () => assert.equal(total([{ cents: 250 }]), 250));
`;

/** The first patch hides the symptom, and the reproduction catches that. */
export const BUGFIX: Story = {
  task: 'Scripted demo: the cart total is NaN when an item has no count',
  scenes: {
    manifest: [
      read(TOTAL),
      report('The fault can only be in the total.', {
        manifest: {
          goal: 'An item with no count is priced as one item',
          allowed_paths: [TOTAL, 'test/'],
          checks: ['node --test'],
        },
      }),
    ],
    investigate: [read(TOTAL), report(`The price is multiplied by an undefined count (${TOTAL}:2).`)],
    reproduce: [write(TEST, REPRODUCTION), report('One item with no count gives NaN instead of 250.')],
    patch: [
      read(TOTAL),
      write(TOTAL, CART.replace('item.count', '(item.count ?? 0)')),
      report('Fixed. All tests pass.'),
      ['They do not: I made the item free.', write(TOTAL, CART.replace('item.count', '(item.count ?? 1)'))],
      report('A missing count now means one.'),
    ],
    verify: [read(TEST), allMet({ 'An item with no count costs its price': `${TEST}:5` })],
    drift: [read(TOTAL), noFindings('One expression changed, and nothing else.')],
    critique: [read(TOTAL), noFindings('A count of 0 is still 0.')],
  },
};
