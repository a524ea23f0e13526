import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProject } from '../../src/store/project.ts';
import { scratchDir } from '../support/scratch.ts';

test('state in the home folder does not claim the folders below it', () => {
  const HOME = scratchDir({
    '.steplamp/runs/.gitignore': '*',
    'notes/a': '',
    'app/.steplamp/config.yaml': '',
    'app/src/a': '',
  });
  const roots = ['', 'notes', 'app/src'].map((dir) => findProject(join(HOME, dir), { HOME }).root);
  expect(roots).toEqual([HOME, join(HOME, 'notes'), join(HOME, 'app')]);
});
