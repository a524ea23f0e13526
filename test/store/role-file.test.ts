import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadRoles } from '../../src/store/formats/role-file.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

const load = (files = {}) => loadRoles({ home: scratchDir(files) });

test('only the building roles can write', () => {
  const writers = [...load().values()].filter(({ tools }) => tools.includes('Edit') || tools.includes('Write'));
  expect(writers.map(({ name }) => name)).toEqual(['builder', 'finisher', 'test-writer']);
});

test('the quick reader of built-in roles agrees with the YAML one', () => {
  const files = readdirSync(join(REPO, 'roles'));
  const copies = load(Object.fromEntries(files.map((f) => [`roles/my-${f}`, readFileSync(join(REPO, 'roles', f))])));
  for (const role of load().values()) {
    expect(copies.get(`my-${role.name}`)).toEqual({ ...role, name: `my-${role.name}`, builtIn: false });
    expect(role.effort).toBeDefined();
  }
});

test('an override keeps what it leaves out', () => {
  const roles = load({ 'roles/critic.md': '---\nmodel: opus\n---\n', 'roles/builder.md': 'Build it our way.' });
  expect(roles.get('critic')).toEqual({ ...load().get('critic'), model: 'opus', builtIn: false });
  expect(roles.get('builder')).toEqual({ ...load().get('builder'), prompt: 'Build it our way.', builtIn: false });
});

test("a new role is read-only unless it says otherwise, and Claude's agent files load", () => {
  const roles = load({
    'roles/a11y.md': '# Checks accessibility\nLook closely.',
    'roles/Docs.md': '\uFEFF---\r\nname: docs\r\ncolor: red\r\nTools: read, Edit\r\neffort: High\r\n---\r\nWrite.\r\n',
  });
  expect(roles.get('a11y')).toMatchObject({
    description: 'Checks accessibility',
    tools: ['Read', 'Grep', 'Glob', 'Bash'],
  });
  expect(roles.get('docs')).toMatchObject({ tools: ['Read', 'Edit'], effort: 'high', prompt: 'Write.' });
});

test.each([
  ['builder.md', '---\nmodel: opus\ntool: Read\n---\n', 'builder.md:3: tool is not a known key. Did you mean tools?'],
  ['builder.md', '---\ndisallowedTools: Write\n---\n', 'Did you mean tools?'],
  ['builder.md', '---\ntools: Read\nBuild.', 'needs a closing ---'],
  ['new.md', '---\nmodel: opus\n---\n', 'has no prompt'],
  ['lead.md', 'Lead.', 'rename it'],
])('refuses %s holding %j', (name, text, message) => {
  expect(() => load({ [`roles/${name}`]: text })).toThrow(message);
});
