import { TOTAL } from '../sample-project.ts';
import { noFindings, read, report, type Story, write } from '../story.ts';
import { DISCOUNT_TEST, FEATURE, MANIFEST, RIGHT, TESTS } from './discount.ts';

const { task, scenes } = FEATURE;
const edits = [read(TOTAL), [write(TOTAL, RIGHT), write(DISCOUNT_TEST, TESTS)]];
const clean = [read(TOTAL), noFindings('An empty cart, 0% and 150% all give the right total.')];

export const ONE_STEP: Story = {
  task,
  scenes: {
    ...scenes,
    brief: [read(TOTAL), report('Give total() a second argument, percentOff. Round once, and stop at zero.')],
    vet: [noFindings('No wrong program satisfies the briefing.')],
    build: [...edits, report('The total takes a percentage off.')],
    probe: clean,
    'right thing?': scenes.verify ?? [],
    'built right?': clean,
  },
};

const COPY = 'src/cart/legacy-total.js';

export const CODEGEN: Story = {
  task: 'Scripted demo: keep a copy of the cart total for the old checkout',
  scenes: {
    manifest: [report('One new file.', { manifest: { ...MANIFEST, goal: 'The old checkout has its own total' } })],
    'name the generator': [
      report('One command makes the copy.', {
        tasks: [{ id: 'T1', title: 'Copy the total', owns: [COPY], tier: 'codegen', generator: `cp ${TOTAL} ${COPY}` }],
      }),
    ],
  },
};
