import { spawn } from 'node:child_process';

interface Copier {
  argv: [string, ...string[]];
  encoding: BufferEncoding;
}

/** The sequence that asks the terminal to copy. Terminal.app ignores it, and so does iTerm2 by default. */
export function copySequence(text: string): string {
  return `\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`;
}

/** Copies with the desktop's own program as well, where there is one. */
export function copyOnDesktop(text: string, platform = process.platform, env = process.env): void {
  const attempt = ([copier, ...others]: Copier[]): void => {
    if (!copier) return;
    const [file, ...args] = copier.argv;
    // pbcopy reads its input in the locale's encoding.
    const child = spawn(file, args, { env: { ...env, LC_ALL: 'en_US.UTF-8' }, stdio: ['pipe', 'ignore', 'ignore'] });
    child.on('error', () => attempt(others));
    child.stdin.on('error', () => {}).end(text, copier.encoding);
  };
  attempt(copiersFor(platform, env));
}

function copiersFor(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): Copier[] {
  const utf8 = (...argv: Copier['argv']): Copier => ({ argv, encoding: 'utf8' });
  // Over SSH, this machine's clipboard is not the one that the person pastes from.
  if (env.SSH_CONNECTION) return [];
  if (platform === 'darwin') return [utf8('pbcopy')];
  if (env.WSL_DISTRO_NAME) return [{ argv: ['clip.exe'], encoding: 'utf16le' }];
  return [
    ...(env.WAYLAND_DISPLAY ? [utf8('wl-copy')] : []),
    ...(env.DISPLAY ? [utf8('xclip', '-selection', 'clipboard'), utf8('xsel', '--clipboard', '--input')] : []),
  ];
}
