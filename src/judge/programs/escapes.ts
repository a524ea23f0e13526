import type { Shell } from '../shell/shell.ts';

/** How an editor or a database client runs a shell command, as with `:!ls` and `\! ls`. */
const ESCAPES = {
  editor: /^\+?:?(?:silent )?!(.+)$/gm,
  database: /^(?:\\!|\.shell |\.system )(.+)$/gm,
};

export function followEscapes(shell: Shell, language: keyof typeof ESCAPES, scripts: string[]): void {
  for (const [, command = ''] of scripts.join('\n').matchAll(ESCAPES[language])) shell.fork().runText(command);
}
