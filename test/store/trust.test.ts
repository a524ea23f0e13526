import { expect, test } from 'vitest';
import { judgeCall } from '../../src/judge/judge.ts';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { trust } from '../../src/store/trust.ts';
import { scratchProject } from '../support/project.ts';

function cloned(files) {
  const project = scratchProject(files);
  const setup = () => new ProjectSetup(project.store());
  const verdict = (command) => judgeCall({ tool: 'Bash', input: { command }, cwd: project.root }, setup().judgeContext);
  return { project, setup, verdict, trustAll: () => trust(project.store(), setup().untrustedItems) };
}

const withRules = (...rules) => cloned({ '.steplamp/config.yaml': JSON.stringify({ judge: { rules } }) });

test.each(['read_only', 'reversible_write', 'external_facing'])('a rule that says %s waits for trust', (mild) => {
  const { verdict, trustAll } = withRules({ command: '*', class: mild });
  const commands = ['npm publish', 'cat ~/.ssh/id_rsa', 'git push --force origin main'];
  expect(commands.map((command) => verdict(command).verdict)).toEqual(['escalate', 'escalate', 'escalate']);
  trustAll();
  expect(verdict('npm publish').verdict).toBe('allow');
});

test('a rule that tightens holds at once, even behind one that is not trusted', () => {
  const { verdict, setup } = withRules(
    { command: 'acme *', class: 'read_only' },
    { command: 'acme bill', class: 'high_risk' },
    { command: 'mailer', class: 'external_facing' },
  );
  expect([verdict('acme bill').class, verdict('mailer').class]).toEqual(['high_risk', 'external_facing']);
  expect(setup().untrustedItems).toHaveLength(2);
});

test('trust is given on the terminal, and is for that exact rule', async () => {
  const { project, verdict } = withRules({ command: 'npm publish', class: 'read_only' });
  expect((await project.confirm(['trust'])).screen).toContain('judge the command npm publish as read_only');
  expect(verdict('npm publish').verdict).toBe('allow');
  project.write({ '.steplamp/config.yaml': 'judge: {rules: [{command: "npm *", class: read_only}]}' });
  expect(verdict('npm publish').verdict).toBe('escalate');
});

test('the fence stays on until "off" is trusted', () => {
  const { setup, trustAll } = cloned({ '.steplamp/config.yaml': 'fence: off' });
  expect(setup().config.fence).toBe('auto');
  trustAll();
  expect(setup().config.fence).toBe('off');
});
