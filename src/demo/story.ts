import type { ReplyBlock } from './scripted-api.ts';
import { call, type Line } from './scripted-model.ts';

/** A task on the sample project, and what the scripted model does about it. */
export interface Story {
  task: string;
  /** The lines for each step, by its title. `take` counts the times that the step has been briefed. */
  scenes: Record<string, Line[] | ((take: number) => Line[])>;
}

export function read(path: string): ReplyBlock {
  return { tool: 'Read', input: { file_path: path } };
}

export function write(path: string, content: string): ReplyBlock {
  return { tool: 'Write', input: { file_path: path, content } };
}

export function edit(path: string, from: string, to: string): ReplyBlock {
  return { tool: 'Edit', input: { file_path: path, old_string: from, new_string: to } };
}

export function shell(command: string): ReplyBlock {
  return { tool: 'Bash', input: { command } };
}

export function report(summary: string, fields: object = {}): ReplyBlock {
  return call('report', { status: 'CLEAN', summary, ...fields });
}

export function noFindings(summary: string): ReplyBlock {
  return report(summary, { findings: [] });
}

/** Each key is a criterion, and its value the evidence. */
export function allMet(criteria: Record<string, string>): ReplyBlock {
  return report('Every criterion is met.', {
    criteria: Object.entries(criteria).map(([text, evidence]) => ({ text, result: 'met', evidence })),
  });
}
