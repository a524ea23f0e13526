import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { realPathOf, statOf } from '../workspace/disk.ts';
import { textOf } from '../workspace/file-version.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { CODE_FILE } from './control.ts';
import type { Overlay } from './copy.ts';

/** A path that a changed file newly names, and that leads somewhere only on this machine. */
export interface OutsidePath {
  file: string;
  /** As it is written there. */
  text: string;
  /** It is code or a part of the project, and so cannot be a program's own output. */
  isSource: boolean;
}

/** In quotes or as a link's whole target, and else as a word, as in a script or go.mod. */
const PATH =
  /(?<=^|["'`](?:file:(?:\/\/)?)?)(?:\/(?![/*])|\.\.\/)[^\n"'`]{1,300}(?=["'`]|$)|(?<=[\s=])(?:\.\.)?\/[\w.@+/-]{2,300}/gm;
const SYSTEM_FOLDER =
  /^(?:\/private)?\/(?:usr|s?bin|lib\w*|etc|dev|proc|sys|run|var\/(?:run|log|lib)|System|Library|Applications|opt\/homebrew)\//;
/** Such as `/home`, which is more often a route than a folder. */
const TOP_FOLDER = /^(?:\/private)?(?:\/var)?\/[^/]*$/;
const ENDINGS = ['', '.js', '.ts', '.cjs', '.mjs', '.json', '.py', '.rb'];

/** A search of the text, which only picks out what is worth a run. A path that the code computes is missed. */
export function newOutsidePaths(workspace: Workspace, changes: Versions[]): OutsidePath[] {
  const roots = [workspace.root, realPathOf(workspace.root) ?? workspace.root];
  function examine(file: string, text: string): OutsidePath[] {
    const target = resolve(workspace.root, dirname(file), text);
    const isInProject = roots.some((root) => workspace.covers(relative(root, target) || '.'));
    const isAbove = roots.some((root) => root.startsWith(`${target}/`));
    if (isInProject ? !isAbsolute(text) : isAbove || SYSTEM_FOLDER.test(target) || TOP_FOLDER.test(target)) return [];
    const found = ENDINGS.map((ending) => target + ending).find((each) => realPathOf(each));
    if (!found) return [];
    const isPackage = ['package.json', 'Cargo.toml', 'go.mod'].some((name) => statOf(join(found, name)));
    return [{ file, text, isSource: isInProject || isPackage || CODE_FILE.test(found) }];
  }
  return changes.flatMap(({ path, before, after }) => {
    const old = pathsIn(before);
    return [...pathsIn(after)].flatMap((text) => (old.has(text) ? [] : examine(path, text)));
  });
}

/** The changed files, with each of those paths leading to nothing. A program that makes its own file there still can. */
export function withPathsAbsent(root: string, changes: Versions[], paths: OutsidePath[]): Overlay {
  const absent = (text: string): string => {
    const start = [root, realPathOf(root)].find((each) => each && text.startsWith(each)) ?? text;
    return text.replace(start, () => `${dirname(start)}/absent-${basename(start)}`);
  };
  return new Map(
    changes.flatMap(({ path, after }) => {
      const texts = new Set(paths.flatMap(({ file, text }) => (file === path ? text : [])));
      if (!after || texts.size === 0) return [];
      const content = contentOf(after).replace(PATH, (text) => (texts.has(text) ? absent(text) : text));
      return [[path, { mode: after.mode, content: Buffer.from(content) }]];
    }),
  );
}

function pathsIn(version: Versions['after']): Set<string> {
  return new Set(contentOf(version).match(PATH));
}

function contentOf(version: Versions['after']): string {
  return version?.mode === 'link' ? String(version.content) : textOf(version);
}
