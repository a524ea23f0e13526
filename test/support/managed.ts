import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir, writeFiles } from './scratch.ts';

/** The words that run a command with these files as Claude Code's managed settings. No other process sees them. */
export function withManaged(files) {
  const dir = scratchDir();
  const [etc, real] = [join(dir, 'etc'), join(dir, 'real')];
  mkdirSync(real);
  const texts = Object.entries(files).map(([name, value]) => [`claude-code/${name}`, JSON.stringify(value)]);
  writeFiles(etc, Object.fromEntries(texts));
  for (const name of readdirSync('/etc')) if (name !== 'claude-code') symlinkSync(join(real, name), join(etc, name));
  return ['bwrap', '--die-with-parent', '--dev-bind', '/', '/', '--ro-bind', '/etc', real, '--ro-bind', etc, '/etc'];
}
