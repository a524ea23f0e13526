import { posix } from 'node:path';
import { expandGlob } from '../paths/glob.ts';
import { readArguments } from '../pattern.ts';
import type { Call, Shell } from '../shell/shell.ts';
import { noteLaunch } from './launchers.ts';

const CHANGE = /^(?:add|remove)$/;
const DEPENDENCY = /^(?:package|reference)$/;

/** The project or solution file that a command edits. Its name differs in each project, so no rule can give it. */
export function dotnet(call: Call): void {
  const { args, shell } = call;
  noteLaunch(call, '--project');
  const { operands, valuesOf } = readArguments(args, '--project|-v|--version|-s|--source|-f|--framework');
  const [first = '', second = '', third = ''] = operands;
  if (CHANGE.test(first)) edit(shell, DEPENDENCY.test(second) ? '.' : second, 'csproj');
  else if (DEPENDENCY.test(first) && CHANGE.test(second)) edit(shell, valuesOf('--project')[0] ?? '.', 'csproj');
  else if (first === 'sln' && CHANGE.test(second)) edit(shell, '.', 'sln');
  else if (first === 'sln' && CHANGE.test(third)) edit(shell, second, 'sln');
}

function edit(shell: Shell, target: string, extension: 'csproj' | 'sln'): void {
  if (/\.(?:\w\wproj|slnx?)$/.test(target)) {
    shell.write(target);
    return;
  }
  const folder = shell.folderAt(target);
  const [found] = expandGlob(`${folder}/*.${extension === 'sln' ? 'sln*' : '*proj'}`, () => false, shell.effects).paths;
  // If there is no such file yet, assume that an earlier command makes it, named after its folder.
  shell.write(found ?? `${folder}/${posix.basename(folder)}.${extension}`);
}
