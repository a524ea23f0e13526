import { readArguments } from '../pattern.ts';
import type { Call, Program } from '../shell/shell.ts';
import { noteScriptName } from './scripts.ts';

/** A compiled program that is built and started in one go is judged by its name, as a script is. */
export const LAUNCHERS: Record<string, Program> = {
  go: ({ args, shell }) => {
    const [verb, target, ...rest] = readArguments(args, '-tags|-ldflags|-C').operands;
    if (verb === 'run' && target) noteScriptName(shell, target.replace(/\/(?:main\.go)?$/, ''), rest);
  },
  cargo: (call) => noteLaunch(call, '--bin|-p|--package'),
  java: (call) => noteLaunch(call, '-jar'),
};

/** `flags` name the program. Its own arguments follow `--`, or else its name. */
export function noteLaunch({ name, args, shell }: Call, flags: string): void {
  const [target] = readArguments(args, flags).valuesOf(flags);
  if (!target || (name !== 'java' && args[0] !== 'run')) return;
  noteScriptName(shell, target, args.slice(args.indexOf(args.includes('--') ? '--' : target) + 1));
}
