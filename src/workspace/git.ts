import { execa } from 'execa';
import { Refusal } from '../engine/errors.ts';
import { ownTurn } from './loop-turn.ts';

export interface GitOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: Uint8Array | string;
  /** Exit codes besides 0 that are an answer and not a fault. */
  accept?: number[];
}

export type Git = (args: string[], options?: Partial<GitOptions>) => Promise<Buffer>;

/** Git ran, and exited with an error. */
export class GitFailure extends Refusal {}

/** Variables that say who the person is and where their settings are. The rest would point git elsewhere. */
const KEPT_VARIABLES = /^GIT_(?:AUTHOR_|COMMITTER_|CONFIG_|EXEC_PATH$|SSH|SSL_|ASKPASS$|LFS_)/;

export async function git(args: string[], { cwd, env, input, accept = [] }: GitOptions): Promise<Buffer> {
  // Starting a process blocks for as long as it takes to fork this one.
  await ownTurn();
  const result = await execa('git', args, {
    cwd,
    env: { ...gitEnvironment(), ...env },
    extendEnv: false,
    ...(input === undefined ? { stdin: 'ignore' } : { input }),
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: 2 ** 30,
    reject: false,
  });
  if (result.exitCode === undefined) {
    const hint = result.code === 'ENOENT' ? ' Check that git is installed and that the folder exists.' : '';
    throw new Refusal(`Could not run git in ${cwd}: ${result.originalMessage || result.shortMessage}.${hint}`);
  }
  if (result.exitCode === 0 || accept.includes(result.exitCode)) return Buffer.from(result.stdout);
  throw new GitFailure(`git failed in ${cwd}: ${Buffer.from(result.stderr).toString().trim()}`);
}

/** Git's output, or undefined if it exits with an error. */
export async function tryGit(args: string[], options: GitOptions): Promise<Buffer | undefined> {
  try {
    return await git(args, options);
  } catch (error) {
    if (error instanceof GitFailure) return undefined;
    throw error;
  }
}

export async function askGit(args: string[], options: GitOptions): Promise<string | undefined> {
  return (await tryGit(args, options))?.toString().replace(/\n$/, '');
}

export function gitEnvironment(base = process.env): NodeJS.ProcessEnv {
  const kept = Object.entries(base).filter(([name]) => !name.startsWith('GIT_') || KEPT_VARIABLES.test(name));
  return { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: '0' };
}

/** The records of `-z` output. As `latin1`, a name that is not valid UTF-8 survives the trip back to git. */
export function splitRecords(output: Buffer, encoding: 'utf8' | 'latin1' = 'utf8'): string[] {
  return output.toString(encoding).split('\0').slice(0, -1);
}

export function joinRecords(records: readonly string[], encoding: 'utf8' | 'latin1' = 'utf8'): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(''), encoding);
}

/** A `latin1` record as text. */
export function decode(record: string): string {
  return Buffer.from(record, 'latin1').toString();
}
