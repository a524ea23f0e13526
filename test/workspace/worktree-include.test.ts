import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { includedFiles } from '../../src/workspace/worktree/include.ts';
import { scratchRepo } from '../support/scratch.ts';

test('a .worktreeinclude in UTF-16, as PowerShell writes it, is refused and not passed over', async () => {
  const root = scratchRepo({ '.gitignore': '.env\n', '.env': 'A=1\n', '.worktreeinclude': '.env\n' });
  expect(await includedFiles(root)).toEqual(['.env']);
  writeFileSync(join(root, '.worktreeinclude'), '\uFEFF.env\r\n', 'utf16le');
  await expect(includedFiles(root)).rejects.toThrow(/\.worktreeinclude: it is not UTF-8/);
});

test.each(['# mine\r.env\r', '.env\rlocal.db\n'])('CR-only line ends are refused: %j', async (text) => {
  const root = scratchRepo({ '.gitignore': '.env\n', '.env': 'A=1\n', '.worktreeinclude': '# mine\r\n.env\r\n' });
  expect(await includedFiles(root)).toEqual(['.env']);
  writeFileSync(join(root, '.worktreeinclude'), text);
  await expect(includedFiles(root)).rejects.toThrow(/\.worktreeinclude: its lines end in CR alone/);
});
