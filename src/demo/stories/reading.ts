import { TOTAL } from '../sample-project.ts';
import { allMet, read, report, type Story, shell } from '../story.ts';
import { RESEARCH } from './discount.ts';

const TEST = 'test/total.test.js';

/** The auditor reaches for the code, and is reminded that it only reads. */
export const AUDIT: Story = {
  task: 'Scripted demo: audit the last commit, whose author says that the cart total works and is tested',
  scenes: {
    'list claims': [
      shell('git log --stat -1'),
      report('The author makes two claims.', { body: '1. "The cart total works."\n2. "It is tested."' }),
    ],
    audit: [
      [read(TOTAL), read(TEST)],
      shell(`echo '// Audited.' >> ${TOTAL}`),
      allMet({ 'The cart total works': `${TOTAL}:2`, 'It is tested': `${TEST}:5` }),
    ],
  },
};

export const REVIEW: Story = {
  task: 'Scripted demo: review the last commit',
  scenes: {
    'right thing?': [read(TEST), allMet({ 'The cart adds up its items': `${TEST}:5` })],
    'built right?': [
      read(TOTAL),
      report('One small remark.', {
        findings: [{ severity: 'minor', title: 'An item with no count gives NaN', evidence: `${TOTAL}:2` }],
      }),
    ],
  },
};

export const SCOUT: Story = { task: 'Scripted demo: where is the cart total worked out?', scenes: { scout: RESEARCH } };
