import { expect, test } from 'vitest';
import { report } from '../support/flows.ts';
import { built, FRONT, fileOf, TASKS, teamProject } from '../support/team.ts';

const RUN = ['run', 'Build the packages', '--pipeline', 'team'];

test('the approach that the person names, and not the recommended one, reaches the requirements', async () => {
  const explored = { options: ['By hand', 'From a template'], question: { text: 'Which?', recommended: 'By hand' } };
  const project = await teamProject(
    { explore: [report('Two ways.', explored)] },
    { without: FRONT.filter((id) => id !== 'explore' && id !== 'requirements') },
  );
  expect(await project.headless(...RUN)).toMatchObject({ exitCode: 2 });
  expect(project.briefs.requirements).toBeUndefined();

  const gate = await project.decide('REVISE', 'The second');
  expect(gate.details).toEqual(['1. By hand', '2. From a template', 'Recommended: By hand']);
  await project.headless('resume');
  expect(project.briefs.requirements[0]).toMatch(/Which\? Answer: The second[\s\S]*By hand\n.*From a template/);
  expect(project.briefs.explore).toHaveLength(1);
});

/** Two tasks in one phase. The first is a generator that writes `text`. */
function withGenerator(text) {
  const generate = `require('fs').writeFileSync('${fileOf('one')}', ${JSON.stringify(text)});\n`;
  const tasks = [{ ...TASKS[0], tier: 'codegen', generator: 'node generate.cjs' }, TASKS[1]];
  return teamProject({}, { tasks, files: { 'generate.cjs': generate } });
}

test("a task's generator runs beside another task's builder, and is proven with no worker", async () => {
  const project = await withGenerator(built('one'));
  expect(await project.approving(...RUN)).toMatchObject({ exitCode: 0 });
  expect(project.read(fileOf('one'))).toBe(built('one'));
  expect(project.statuses()).toMatchObject({ 'T1.generate': 'proven', 'T2.build': 'proven' });
  expect(Object.keys(project.briefs).filter((title) => title.startsWith('T1'))).toEqual([]);
});

test("a generator whose output fails the task's proof goes to the person", async () => {
  const project = await withGenerator("module.exports = 'wrong';\n");
  expect(await project.approving(...RUN)).toMatchObject({ exitCode: 2 });
  expect(project.run().gates).toMatchObject([{ kind: 'takeover', steps: ['T1.generate'] }]);
  expect(project.briefs['T1 build']).toBeUndefined();
});
