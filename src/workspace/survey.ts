import { posix } from 'node:path';
import { type FoundChecks, findChecks } from './survey/checks.ts';
import { Folder } from './survey/folder.ts';

export interface Survey extends FoundChecks {
  /** Documents that say what the project should be, most useful first. */
  sources: string[];
}

/** Searched with all that is below them. The others are searched only at their top. */
const DOCUMENT_TREES = [
  'docs',
  'doc',
  'spec',
  'specs',
  'design',
  'plans',
  'rfcs',
  'openspec',
  '.specify/specs',
  '.kiro/specs',
];
const DOCUMENT_FOLDERS = ['.', '.claude', '.agent-workflows'];
const DOCUMENT = /\.(?:md|mdx|markdown|rst|adoc|txt)$/i;
const MOST_FOLDERS = 500;

/** Each kind's pattern is matched against the path without its extension. */
const KINDS: [pattern: RegExp, most: number][] = [
  [/(?:^|[/_ .-])(?:specs?|specifications?|prd|requirements)(?:$|[/_ .:-])/i, 10],
  [/(?:release|project)[_ -]?(?:plan|control)|roadmap|scope[_ -]?lock|work[_ -]?queue|(?:^|\/)(?:plan|handoff)$/i, 5],
  [/^(?:\.claude\/)?(?:claude|agents)$/i, 5],
  [/design|architecture/i, 5],
  [/^(?:readme|contributing)$/i, 5],
];

/** Finds what a project says about itself, and the commands that check it. It runs none of the project's code. */
export function surveyProject(root: string, env: NodeJS.ProcessEnv = process.env): Survey {
  const top = new Folder(root);
  const folders = DOCUMENT_TREES.map((name) => top.at(name));
  for (const folder of folders) {
    const below = folder
      .folders()
      .filter(({ dir }) => !/^[._]|^(?:node_modules|archived?|fixtures?)$/.test(posix.basename(dir)));
    folders.push(...below.slice(0, Math.max(0, MOST_FOLDERS - folders.length)));
  }
  const documents = [...DOCUMENT_FOLDERS.map((name) => top.at(name)), ...folders].flatMap((folder) =>
    folder
      .files(DOCUMENT)
      .flatMap((name) => (/^(?:.*requirements.*|CMakeLists)\.txt$/i.test(name) ? [] : folder.at(name).dir)),
  );
  const sources = KINDS.flatMap(([pattern, most]) => {
    const matches = (path: string): boolean => pattern.test(path.replace(DOCUMENT, ''));
    // One whose own name matches comes first, then the nearest to the top, then the latest of numbered folders.
    const order = (a: string, b: string): number =>
      Number(matches(posix.basename(b))) - Number(matches(posix.basename(a))) ||
      a.split('/').length - b.split('/').length ||
      numberIn(b) - numberIn(a);
    return documents.filter(matches).sort(order).slice(0, most);
  });
  return { sources: [...new Set(sources)], ...findChecks(root, env) };
}

function numberIn(path: string): number {
  return Number(/\/(\d+)[-_]/.exec(path)?.[1] ?? 0);
}
