import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';

export const TOTAL = 'src/cart/total.js';

export const PACKAGE_JSON = `${JSON.stringify({ name: 'shop', version: '1.0.0', type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`;

export const CART = `export function total(items) {
  return items.reduce((sum, item) => sum + item.cents * item.count, 0);
}
`;

const FILES: Record<string, string> = {
  'package.json': PACKAGE_JSON,
  'README.md': '# shop\n\nA sample project for the steplamp demo.\n',
  'CHANGELOG.md': '# Changes\n',
  [TOTAL]: CART,
  'src/ui/banner.js': "export const banner = 'Welcome';\n",
  'test/total.test.js': `import assert from 'node:assert/strict';
import test from 'node:test';
import { total } from '../src/cart/total.js';

test('adds up the items', () => assert.equal(total([{ cents: 250, count: 2 }]), 500));
`,
};

/** A small repository with one commit and passing tests. */
export async function createSampleProject(root: string): Promise<void> {
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  const git = execa({ cwd: root, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }, extendEnv: false });
  await git`git init -q`;
  await git`git config user.name demo`;
  await git`git config user.email demo@example.com`;
  await git`git add -A`;
  await git`git commit -qm Start`;
}
