import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addedDirectories } from '../../../src/agents/claude/added-directories.ts';
import { readUserFlags } from '../../../src/agents/claude/user-flags.ts';
import { judgeCall } from '../../../src/judge/judge.ts';
import { scratchDir } from '../../support/scratch.ts';

test('a folder that the person added may be edited unasked, and no other', () => {
  const home = scratchDir({
    'app/.claude/settings.json': '{"permissions":{"additionalDirectories":["../docs"]}}',
    'lib/src/a': '',
  });
  const root = join(home, 'app');
  const addedDirs = addedDirectories(
    root,
    { HOME: home },
    readUserFlags(['--add-dir', '../lib', '../api', '--verbose'], root),
  );
  const verdictOn = (command) =>
    judgeCall({ tool: 'Bash', input: { command }, cwd: root }, { root, home, protectedDirs: [], addedDirs }).verdict;
  const commands = ['touch ../lib/a', 'touch ../api/a', 'touch ../docs/a', 'touch ../other/a', 'rm -r ../lib/src'];
  expect(commands.map(verdictOn)).toEqual(['allow', 'allow', 'allow', 'escalate', 'escalate']);
});
