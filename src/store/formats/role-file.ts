import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../engine/errors.ts';
import { EFFORTS, type Role } from '../../engine/pipeline.ts';
import { clip } from '../../engine/text.ts';
import { PACKAGE_ROOT } from '../package-root.ts';
import type { Project } from '../project.ts';
import { hints } from './conform.ts';
import { bindingFields, defined, prose } from './fields.ts';
import { filesIn, type NamedFile, readTextFile } from './text-file.ts';
import { parseYaml } from './yaml-file.ts';

export type LoadedRole = Role & { builtIn: boolean };

/** Workers that are not roles. */
export const OWN_WORKERS = ['lead', 'steplamp'];

const MARKDOWN = /\.md$/i;
const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
const READ_ONLY_TOOLS = ['Read', 'Grep', 'Glob', 'Bash'];

/** The built-in roles, and the project's own from `roles/` in its steplamp folder. */
export function loadRoles(project: Pick<Project, 'home'>): Map<string, LoadedRole> {
  const builtIn = filesIn(join(PACKAGE_ROOT, 'roles'), MARKDOWN).map(readBuiltInRole);
  const roles = new Map(builtIn.map((role) => [role.name, role]));
  for (const file of filesIn(join(project.home, 'roles'), MARKDOWN)) {
    if (file.name !== 'readme') roles.set(file.name, readProjectRole(file, roles.get(file.name)));
  }
  return roles;
}

/** Not strict, so that a Claude Code agent file, with its `name` and `color`, loads too. */
const roleSchema = z
  .object({ description: prose.optional().describe('One line that says what it does.'), ...bindingFields })
  .register(hints, { guarded: { tools: /^(dis)?allowedtools$/ } });

/** Our own front matter is plain `key: value` lines. A YAML parser here would add 25 ms to every start. */
function readBuiltInRole({ name, path }: NamedFile): LoadedRole {
  const { frontMatter, prompt } = splitRole(readFileSync(path, 'utf8'));
  const field = (key: string): string | undefined => new RegExp(`^${key}: (.*)`, 'm').exec(frontMatter)?.[1];
  return withoutInherit({
    name,
    description: field('description') ?? name,
    tools: field('tools')?.split(', ') ?? READ_ONLY_TOOLS,
    model: field('model'),
    effort: EFFORTS.find((effort) => effort === field('effort')),
    prompt,
    builtIn: true,
  });
}

/** Whatever the file leaves out comes from the role that it overrides. */
function readProjectRole({ name, path }: NamedFile, base: Role | undefined): LoadedRole {
  if (!/^[a-z][a-z0-9-]*$/.test(name) || OWN_WORKERS.includes(name)) {
    throw new Refusal(`${path}: rename it. A role's name has letters, digits and "-", and is not lead or steplamp.`);
  }
  const { frontMatter, prompt: ownPrompt } = splitRole(readTextFile(path));
  if (ownPrompt.startsWith('---')) throw new Refusal(`${path}:1: The front matter needs a closing --- line.`);
  const fields = parseYaml(frontMatter, roleSchema, path);
  const prompt = ownPrompt || base?.prompt;
  if (!prompt) throw new Refusal(`${path} has no prompt. Below the front matter, say what the role does.`);
  const description = clip(prompt.replace(/^[#\s]+/, '').split('\n', 1)[0] ?? name, 120);
  return withoutInherit({ description, tools: READ_ONLY_TOOLS, ...base, ...fields, name, prompt, builtIn: false });
}

function splitRole(source: string): { frontMatter: string; prompt: string } {
  const text = source.replace(/\r\n?/g, '\n');
  const [whole = '', fields = ''] = FRONT_MATTER.exec(text) ?? [];
  // The opening --- is valid YAML, and keeping it makes the line numbers in errors match the file.
  return {
    frontMatter: whole.slice(0, whole.indexOf('---') + 3).concat('\n', fields),
    prompt: text.slice(whole.length).trim(),
  };
}

function withoutInherit(role: LoadedRole): LoadedRole {
  return defined({ ...role, model: role.model === 'inherit' ? undefined : role.model });
}
