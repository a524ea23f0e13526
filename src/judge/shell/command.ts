import { type Effects, withinSize } from '../effects.ts';
import { withoutMarks } from '../marks.ts';
import { invoke } from './invoke.ts';
import { Shell } from './shell.ts';
import { walk } from './walk.ts';

export function startShell(effects: Effects, cwd: string): Shell {
  return new Shell(effects, cwd, { walk, invoke });
}

/** Notes all that a command line would do. What it prints goes to the model. */
export function inspectCommand(command: string, cwd: string, effects: Effects): void {
  const shell = startShell(effects, cwd);
  shell.noteShown(shell.runText(withoutMarks(withinSize(command))));
  if (effects.isTracing) effects.exposeSecrets();
}
