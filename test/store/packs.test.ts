import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findPacks } from '../../src/store/formats/packs.ts';
import { scratchDir } from '../support/scratch.ts';

const DETECT = 'case "$CWD" in */shop*) exit 0 ;; *) exit 1 ;; esac';

test("reads the user's packs in order, after the repository's own", () => {
  const HOME = scratchDir({
    '.claude/sherpa/projects/b.yml': 'detect: true',
    '.claude/sherpa/projects/a.yaml': `name: shop
detect: ${DETECT}
sessionInstructions: |
  Load the skill.
pack:
  initialize: shop-init  # a skill
  reviewers: one, two three
  codeStyleRules: cat rules.md | head
  architectureRules: cat architecture.md
  projectStatePath: /var/state
  somethingNewer: x`,
  });
  const root = scratchDir({ '.claude/sherpa.yaml': 'name: own\npack:\n  reviewers: [x]' });
  const [own, shop, other] = findPacks({ HOME }, root);
  expect(own).toEqual({ name: 'own', file: join(root, '.claude/sherpa.yaml'), fromProject: true, reviewers: ['x'] });
  expect(shop).toEqual({
    name: 'shop',
    file: join(HOME, '.claude/sherpa/projects/a.yaml'),
    fromProject: false,
    detect: ['sh', '-c', DETECT],
    sessionInstructions: 'Load the skill.',
    initialize: 'shop-init',
    reviewers: ['one', 'two', 'three'],
    codeStyleRules: ['sh', '-c', 'cat rules.md | head'],
    architectureRules: ['sh', '-c', 'cat architecture.md'],
    projectStatePath: '/var/state',
  });
  expect(other).toMatchObject({ name: 'b', detect: ['sh', '-c', 'true'] });
});

test('a broken pack is thrown, or reported and skipped', () => {
  const packs = { 'a.yaml': 'name: a', 'b.yaml': 'detect: true\npack:\n  reviewer: x', 'c.yaml': 'detect: true' };
  const env = { WORKFLOW_PACKS_DIR: scratchDir(packs) };
  const problems = [];
  expect(() => findPacks(env, '/app')).toThrow('a.yaml:1: detect is missing');
  expect(findPacks(env, '/app', ({ message }) => problems.push(message))).toMatchObject([{ name: 'c' }]);
  expect(problems[1]).toContain('b.yaml:3: reviewer is not a known key. Did you mean reviewers?');
});

test('there are none by default', () => {
  expect(findPacks({ HOME: scratchDir() }, scratchDir())).toEqual([]);
});
