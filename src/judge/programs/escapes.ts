import type { Shell } from '../shell/shell.ts';

/** How a program's own language hands a line to the shell. */
const ESCAPES = {
  editor: /^\+?:?(?:silent )?!(.+)$/gm,
  database: /^(?:\\!|\.shell |\.system )(.+)$/gm,
};

export function followEscapes(shell: Shell, language: keyof typeof ESCAPES, scripts: string[]): void {
  for (const [, command = ''] of scripts.join('\n').matchAll(ESCAPES[language])) shell.fork().runText(command);
}
