import * as z from 'zod';
import type { Argv, Manifest } from '../../engine/manifest.ts';
import { sha256 } from '../sha256.ts';
import { type Assertion, assertionSchema } from './assertions.ts';
import { hints } from './conform.ts';
import { command } from './fields.ts';
import { manifestIn } from './manifest-file.ts';
import { type ScopeLock, scopeLockSchema } from './scope-lock.ts';
import { readTextFile } from './text-file.ts';
import { parseYaml } from './yaml-file.ts';

export { type Assertion, failedAssertions } from './assertions.ts';

/** A person's approval, given ahead of a run. */
export interface Directive {
  /** The SHA-256 of the file's text. */
  hash: string;
  author: string;
  /** Such as `issue:12`. */
  authority: string;
  manifest?: Manifest;
  scopeLock?: ScopeLock;
  trustedCommands: Argv[];
  /** With none, the directive says nothing about the plan. */
  plan: Assertion[];
  manager: Assertion[];
}

export function loadDirective(path: string, root: string): Directive {
  const source = readTextFile(path);
  const preapproved = z.strictObject({ manifest: manifestIn(root).optional(), scope_lock: scopeLockSchema.optional() });
  const schema = z
    .object({ ...directiveFields, preapproved: preapproved.default({}) })
    .register(hints, { guarded: OUT_OF_PLACE });
  const file = parseYaml(source, schema, path);
  const { author, authority } = file;
  return {
    hash: sha256(source),
    author: typeof author === 'string' ? author : author.name,
    authority: typeof authority === 'string' ? authority : `${authority.type}:${authority.reference}`,
    manifest: file.preapproved.manifest,
    scopeLock: file.preapproved.scope_lock,
    trustedCommands: file.trusted_commands,
    ...file.acceptance,
  };
}

/** Keys that belong under these parents. With a missing indent they would be ignored, and the conditions lost. */
const OUT_OF_PLACE = { preapproved: /^(manifest|scopelock)$/, acceptance: /^(plan|manager|assertions|acceptance.+)$/ };

const text = z.string().trim();
const assertions = z.array(assertionSchema).default([]);

const directiveFields = {
  version: z.enum(['1', '1.0'], 'must be 1. This directive may need a newer steplamp.').optional(),
  author: z.union([text, z.object({ name: text })]),
  authority: z.union([text, z.object({ type: text.toLowerCase(), reference: text })]),
  trusted_commands: z.array(command).default([]),
  acceptance: z.strictObject({ plan: assertions, manager: assertions }).prefault({}),
};
