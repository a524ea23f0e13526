import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyOnDesktop } from '../../src/terminal/input/clipboard.ts';
import { scratchDir, until } from '../support/scratch.ts';
import { openApp } from './support.ts';

/** A folder with one stand-in program, which keeps what it is given in `copied`. */
function withCopier(name) {
  const dir = scratchDir({ [name]: '#!/bin/sh\n/bin/cat > "$0.part" && /bin/mv "$0.part" "${0%/*}/copied"\n' });
  chmodSync(join(dir, name), 0o755);
  const file = join(dir, 'copied');
  return { dir, copied: (encoding = 'utf8') => until(() => existsSync(file) && readFileSync(file, encoding)) };
}

test.each([
  ['pbcopy', 'darwin', {}, 'utf8'],
  ['clip.exe', 'linux', { WSL_DISTRO_NAME: 'Ubuntu', DISPLAY: ':0' }, 'utf16le'],
  ['wl-copy', 'linux', { WAYLAND_DISPLAY: 'wayland-0' }, 'utf8'],
  ['xsel', 'linux', { WAYLAND_DISPLAY: 'wayland-0', DISPLAY: ':0' }, 'utf8'],
])('a selection reaches %s', async (name, platform, env, encoding) => {
  const { dir, copied } = withCopier(name);
  copyOnDesktop('naïve 你好\nnext', platform, { ...env, PATH: dir });
  expect(await copied(encoding)).toBe('naïve 你好\nnext');
});

test('a drag during a halt copies to the desktop as well as to the terminal', async () => {
  const { dir, copied } = withCopier(process.platform === 'darwin' ? 'pbcopy' : 'wl-copy');
  const app = await openApp({ env: { PATH: `${dir}:${process.env.PATH}`, WAYLAND_DISPLAY: 'stand-in' } });
  app.write('\x1c\x1b[<0;1;1M\x1b[<32;4;1M\x1b[<0;4;1m');
  expect(await copied()).toBe('read');
  await until(() => app.raw().includes(`\x1b]52;c;${btoa('read')}\x07`));
});
