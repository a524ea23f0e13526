import { TOTAL } from '../sample-project.ts';
import { call, type Line } from '../scripted-model.ts';
import { allMet, noFindings, read, report, type Story, write } from '../story.ts';
import { DISCOUNT_TEST, MANIFEST, RESEARCH, RIGHT, TESTS } from './discount.ts';

const RECEIPT = 'src/cart/receipt.js';
const CODES = 'src/cart/codes.js';

const TASKS = [
  {
    id: 'T1',
    title: 'Discount the total',
    owns: [TOTAL, DISCOUNT_TEST],
    proof: `node --test ${DISCOUNT_TEST}`,
    criteria: ['10% off 500 is 450'],
  },
  {
    id: 'T2',
    title: 'Word the receipt line',
    owns: [RECEIPT],
    proof: `node --check ${RECEIPT}`,
    criteria: ['It names the percentage'],
  },
  {
    id: 'T3',
    title: 'Look up sale codes',
    owns: [CODES],
    proof: `node --check ${CODES}`,
    criteria: ['An unknown code takes nothing off'],
  },
];

const task = 'Scripted demo: add sale codes that take a percentage off the cart';
const writeReceipt = write(RECEIPT, "export const discountLine = (percentOff) => percentOff + '% off';\n");
const writeCodes = write(CODES, "export const percentFor = (code) => (code === 'SPRING' ? 10 : 0);\n");
const settled = [{ question: 'Which unit are amounts in?', answer: `Whole cents (${TOTAL}:2)` }];
const manifest = [
  report('Only the cart and its tests need to change.', {
    manifest: { ...MANIFEST, goal: 'A sale code takes a percentage off the cart' },
  }),
];
const review = [read(TOTAL), noFindings('The plan survived: each proof fails without its task.')];
const buildTotal = [
  read(TOTAL),
  [write(TOTAL, RIGHT), write(DISCOUNT_TEST, TESTS)],
  report('The total takes a percentage off.'),
];
const verify = [read(TOTAL), allMet({ 'A sale code lowers the total': `${CODES}:1 and ${TOTAL}:3` })];

function refine(take: number): Line[] {
  const question = { text: 'Should half a cent round up or down?', recommended: 'Up, as Math.round does' };
  return take === 1
    ? [read(TOTAL), report('One point is a matter of judgment.', { settled, question })]
    : [report('Nothing is left open.', { body: 'Amounts stay in whole cents, rounded once, at the end.' })];
}

/** Three builders at once, one of whom reaches for another's file. */
export const TEAM: Story = {
  task,
  scenes: {
    clarify: [read('README.md'), report('A shopper enters one code, and pays less. The banner is out of scope.')],
    explore: [
      report('The discount can come off each item, or off the sum.', {
        options: ['Off the sum: one change, and one rounding', 'Off each item: shows on every line, but rounds often'],
        question: { text: 'Which approach?', recommended: 'Off the sum, since it rounds only once' },
      }),
    ],
    requirements: [report('AC-1. Given a cart of 500 cents, when SPRING is entered, then the total is 450.')],
    research: RESEARCH,
    refine,
    manifest,
    'design and tasks': [report('Three tasks that share no file.', { tasks: TASKS, securityAudit: true })],
    'review plan': review,
    'T1 build': buildTotal,
    'T2 build': [
      read(TOTAL),
      write(TOTAL, '// The receipt needs a different total.\n'),
      writeReceipt,
      report("Added the receipt line. My edit to the total was refused, since that file is T1's."),
    ],
    'T3 build': [read(TOTAL), writeCodes, report('Added the table of codes.')],
    ...Object.fromEntries(
      TASKS.flatMap(({ id, owns: [file = ''], criteria: [criterion = ''] }) => [
        [`${id} spec review`, [read(file), allMet({ [criterion]: `${file}:1` })]],
        [`${id} quality review`, [read(file), noFindings('Nothing to fix.')]],
      ]),
    ),
    'security audit': [read(CODES), noFindings('A code is only ever compared, never run or stored.')],
    finish: [read(RECEIPT), report('There was nothing to tidy.')],
    verify,
  },
};

const plan = [
  report('Two commits: the total in full, and then one line for the receipt.', {
    tasks: [TASKS[0], { ...TASKS[1], phase: 2, tier: 'inline' }],
  }),
];

/** One task takes the full path, and one is small enough for the lead. */
export const WORKFLOW: Story = {
  task: 'Scripted demo: take a percentage off the cart, and say so on the receipt',
  scenes: {
    scout: RESEARCH,
    'open decisions': refine,
    'goal contract': [report('Only the cart and its tests need to change.', { manifest: MANIFEST })],
    plan,
    'plan to tasks': plan,
    'attack plan': review,
    'T1 brief': [read(TOTAL), report('Give total() a second argument, percentOff. Round once, and stop at zero.')],
    'T1 vet': [noFindings('No wrong program satisfies the briefing.')],
    'T1 build': buildTotal,
    'T1 probe': [read(TOTAL), noFindings('An empty cart, 0% and 150% all give the right total.')],
    'T2 inline': [['This one is a single line, so I will write it myself.', writeReceipt], call('step_done')],
    'right thing?': [read(TOTAL), allMet({ '10% off 500 is 450': `${DISCOUNT_TEST}:5` })],
    'built right?': [read(RECEIPT), noFindings('Nothing to fix.')],
  },
};

export const PLAN: Story = {
  ...WORKFLOW,
  scenes: {
    ...WORKFLOW.scenes,
    plan: [report('Two commits: the total and its test, and then one line for the receipt.')],
  },
};
