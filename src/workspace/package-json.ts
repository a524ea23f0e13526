import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../engine/errors.ts';
import { readProjectText } from './disk.ts';

const names = z.record(z.string(), z.string()).catch({});

const packageSchema = z.looseObject({
  name: z.string().optional().catch(undefined),
  packageManager: z.string().optional().catch(undefined),
  workspaces: z
    .union([z.array(z.string()), z.object({ packages: z.array(z.string()) }).transform(({ packages }) => packages)])
    .catch([]),
  scripts: names,
  dependencies: names,
  devDependencies: names,
  peerDependencies: names,
  optionalDependencies: names,
});

export type PackageJson = z.output<typeof packageSchema>;

/** Undefined for a file that is missing or is not JSON. */
export function parsePackageJson(text: string | undefined): PackageJson | undefined {
  try {
    return packageSchema.parse(JSON.parse(text ?? ''));
  } catch {
    return undefined;
  }
}

/** Why the folder's package.json cannot be used. Undefined if it can, or if there is none. */
export function packageJsonFault(dir: string): string | undefined {
  const text = readProjectText(join(dir, 'package.json'));
  try {
    return text === undefined || packageSchema.safeParse(JSON.parse(text)).success
      ? undefined
      : 'it is not a JSON object';
  } catch (error) {
    return `it is not valid JSON (${messageOf(error)})`;
  }
}

export function readPackageJson(dir: string): PackageJson | undefined {
  return parsePackageJson(readProjectText(join(dir, 'package.json')));
}
