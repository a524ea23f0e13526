import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Argv } from '../engine/manifest.ts';
import { ifReadable } from './disk.ts';
import { findChecks } from './survey-checks.ts';

export interface Survey {
  /** Documents that say what the project should be, most telling first. */
  sources: string[];
  /** Its test, lint and type commands. */
  checks: Argv[];
}

const DOCUMENT_FOLDERS = [
  '.',
  '.claude',
  '.agent-workflows',
  'docs',
  'doc',
  'spec',
  'specs',
  'design',
  'docs/specs',
  'docs/design',
];
const DOCUMENT = /\.(?:md|mdx|markdown|rst|adoc|txt)$/i;
const MOST_OF_A_KIND = 5;

/** Matched against the path without its extension. */
const KINDS = [
  /(?:^|[/_ .-])(?:specs?|specification|prd|requirements)(?:$|[/_ .:-])/i,
  /(?:release|project)[_ -]?(?:plan|control)|roadmap|scope[_ -]?lock|work[_ -]?queue|(?:^|\/)(?:plan|handoff)$/i,
  /(?:^|\/)(?:claude|agents)$/i,
  /design|architecture/i,
  /^(?:readme|contributing)$/i,
];

/** Finds what a project says about itself. It reads a few files and runs nothing. */
export function surveyProject(root: string): Survey {
  const documents = DOCUMENT_FOLDERS.flatMap((folder) => {
    const entries = ifReadable(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];
    const names = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    return names
      .filter((name) => DOCUMENT.test(name) && !/requirements.*\.txt$/i.test(name))
      .sort()
      .map((name) => posix.join(folder, name));
  });
  const sources = KINDS.flatMap((kind) =>
    documents.filter((path) => kind.test(path.replace(DOCUMENT, ''))).slice(0, MOST_OF_A_KIND),
  );
  return { sources: [...new Set(sources)], checks: findChecks(root) };
}
