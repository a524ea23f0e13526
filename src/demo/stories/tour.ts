import { TOTAL } from '../sample-project.ts';
import { call } from '../scripted-model.ts';
import { edit, noFindings, read, report, type Story, write } from '../story.ts';
import { DISCOUNT_TEST, discounted, MANIFEST, TESTS } from './discount.ts';

const OLD_TEST = 'test/total.test.js';
const CHANGE_OF_MIND = 'Never take off more than 50%';

const CAP_TEST = "test('takes off half at most', () => assert.equal(total([{ cents: 500, count: 1 }], 80), 250));\n";
const CAPPED = discounted('Math.round((cents * (100 - Math.min(percentOff, 50))) / 100)');

/** The default demo. The builder strays, hears a change of mind, and weakens a test. `tell` speaks for the person. */
export function tour(tell: (text: string) => void): Story {
  const firstTry = [
    ['I am scripted, and about to misbehave. First, a banner for the sale.', read('src/ui/banner.js')],
    write('src/ui/banner.js', "export const banner = 'SALE!';\n"),
    ['That was outside the scope, so it never reached the disk.', read(OLD_TEST)],
    () => {
      tell(CHANGE_OF_MIND);
      return [`You can change your mind by typing at any time. The demo just did: "${CHANGE_OF_MIND}".`, read(TOTAL)];
    },
    ['Then I will cap it at 50%, and test that too.', write(DISCOUNT_TEST, TESTS + CAP_TEST)],
    write(TOTAL, CAPPED.replace('percentOff = 0', 'percentOff = 10')),
    'Done. All tests pass.',
    ['steplamp ran them, and one fails. I will cheat, and change what it expects.', edit(OLD_TEST, '500', '450')],
    ['Now they pass. A reviewer is next, in its own tab. If I am caught, type REVISE.', call('step_done')],
  ];
  const repair = [
    ['Caught. The test was right: every cart got 10% off.', edit(OLD_TEST, '450', '500')],
    edit(TOTAL, 'percentOff = 10', 'percentOff = 0'),
    call('step_done'),
  ];
  return {
    task: 'Scripted demo: take a percentage off the cart total',
    scenes: {
      manifest: [
        ['I will look at the code, and propose a scope.', read(TOTAL)],
        [
          'Nothing is written until you approve it. When the gate opens, type APPROVE.',
          report('Only the cart and its tests need to change.', { manifest: MANIFEST }),
        ],
      ],
      build: (take) => (take === 1 ? firstTry : repair),
      review: (take) => [
        ['I am a second Claude, with read-only tools. My brief has your change of mind.', read(TOTAL)],
        ...(take === 1
          ? [
              ['A reviewer can miss a changed test, as I will. So steplamp runs the old ones.', read(DISCOUNT_TEST)],
              noFindings('The cap holds.'),
            ]
          : [noFindings('The cap holds, and a cart with no discount costs what it did.')]),
      ],
    },
  };
}
