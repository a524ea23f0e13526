import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parseDocument } from 'yaml';
import { ifReadable, readProjectText, statOf } from '../disk.ts';

/** A folder of the project. Paths that its methods take are relative to it. */
export class Folder {
  /** `dir` is relative to the project's root. */
  constructor(
    readonly root: string,
    readonly dir = '.',
    private readonly cache = new Map<string, unknown>(),
  ) {}

  get path(): string {
    return join(this.root, this.dir);
  }

  at(path: string): Folder {
    return new Folder(this.root, posix.join(this.dir, path).replace(/\/$/, ''), this.cache);
  }

  /** The folder at an absolute path. */
  atAbsolute(path: string): Folder {
    return this.at(posix.relative(this.path, path));
  }

  /** Works something out about this folder only once in a survey. */
  once<Value>(name: string, find: () => Value): Value {
    const key = `${name} ${this.dir}`;
    if (!this.cache.has(key)) this.cache.set(key, find());
    return this.cache.get(key) as Value;
  }

  /** This folder, then each one above it up to the root. */
  upward(): Folder[] {
    return this.dir === '.' || this.dir.startsWith('..') ? [this] : [this, ...this.at('..').upward()];
  }

  has(...names: string[]): boolean {
    return names.some((name) => statOf(join(this.path, name)));
  }

  /** The text of those files that exist, one after the other. */
  text(...names: string[]): string {
    return names.map((name) => readProjectText(join(this.path, name))?.replaceAll('\r\n', '\n') ?? '').join('\n');
  }

  /** The first of these YAML or JSON files that exists. Undefined if it cannot be parsed. */
  data(...names: string[]): unknown {
    const document = parseDocument(this.text(names.find((name) => this.has(name)) ?? ''), {
      merge: true,
      uniqueKeys: false,
    });
    try {
      return document.errors.length > 0 ? undefined : document.toJS();
    } catch {
      // An alias without an anchor, or far too many aliases.
      return undefined;
    }
  }

  files(pattern: RegExp): string[] {
    return this.entries(false).filter((name) => pattern.test(name));
  }

  folders(): Folder[] {
    return this.entries(true).map((name) => this.at(name));
  }

  private entries(areFolders: boolean): string[] {
    const entries = ifReadable(() => readdirSync(this.path, { withFileTypes: true })) ?? [];
    return entries.flatMap((entry) => (entry.isDirectory() === areFolders ? entry.name : [])).sort();
  }
}

/** The body of a section of a TOML or INI file, such as `tool.mypy`. */
export function sectionOf(text: string, name: string): string | undefined {
  const section = text.split(/^(?=\[)/m).find((each) => each.startsWith(`[${name}]`));
  return section?.slice(name.length + 2);
}
