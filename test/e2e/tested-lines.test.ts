import { expect, test } from 'vitest';
import { ADDS, GREEN, nodeTest, ZERO } from '../proof/support.ts';
import { approvedRun, call, FOCUS_KEY } from '../support/puppet.ts';

const source = (sum, twice) => `exports.sum = (a, b) => ${sum};\n\nexports.twice = (a) => ${twice};\n`;

test('the diff of a finished run marks the change that no test notices', async () => {
  const { project, model, person, app } = await approvedRun({
    files: { ...GREEN, 'src/sum.js': source('a - b', 'a') },
    manifest: { allowed_paths: ['src/', 'test/'], checks: ['npm test'] },
  });
  await model.writes('src/sum.js', source('a + b', 'a * 2'));
  await model.writes('test/sum.test.js', nodeTest(ZERO, ADDS));
  await model.says(call('step_done'));
  await person.untilRun(({ ended }) => ended);
  app.write(FOCUS_KEY);
  await person.presses('d', 'Esc Claude');
  const screen = await person.sees(/No test notices this change.*\n.*twice/);
  expect(screen.match(/No test notices/g)).toHaveLength(1);
  expect((await project.cli(['diff'])).unnoticed).toEqual([{ path: 'src/sum.js', start: 3, end: 3 }]);
});
