import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parseDocument } from 'yaml';
import { messageOf } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text.ts';
import { BARE_CR, hasBareCr } from '../../store/formats/text-file.ts';
import { ifReadable, readProjectText, statOf } from '../disk.ts';

/** A folder of the project. Paths that its methods take are relative to it. */
export class Folder {
  /** `dir` is relative to the project's root. */
  constructor(
    readonly root: string,
    readonly dir = '.',
    private readonly cache = new Map<string, unknown>(),
    /** The malformed files that the survey has met so far, by path, each with the cause. */
    readonly unreadable = new Map<string, string>(),
  ) {}

  get path(): string {
    return join(this.root, this.dir);
  }

  at(path: string): Folder {
    return new Folder(this.root, posix.join(this.dir, path).replace(/\/$/, ''), this.cache, this.unreadable);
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

  /** Records that a file gave no checks because it is malformed. */
  reject(name: string, why: string): undefined {
    this.unreadable.set(this.at(name).dir, oneLine(why));
  }

  /** The text of those files that exist, one after the other. */
  text(...names: string[]): string {
    return names.map((name) => this.read(name).replace(/\r\n?/g, '\n')).join('\n');
  }

  /** The first of these Makefiles or justfiles that exists. Empty if make or just could not read it either. */
  recipes(...names: string[]): string {
    const name = names.find((each) => this.has(each)) ?? '';
    return hasBareCr(this.read(name)) ? (this.reject(name, BARE_CR) ?? '') : this.text(name);
  }

  /** The first of these YAML or JSON files that exists. Undefined if it cannot be parsed. */
  data(...names: string[]): unknown {
    const name = names.find((each) => this.has(each)) ?? '';
    const document = parseDocument(this.text(name), { merge: true, uniqueKeys: false });
    try {
      if (document.errors[0]) throw document.errors[0];
      // This throws for an alias without an anchor, or far too many aliases.
      return document.toJS();
    } catch (error) {
      return this.reject(name, `it cannot be parsed (${messageOf(error).replace(/:?\n.*/s, '')})`);
    }
  }

  private read(name: string): string {
    const text = readProjectText(join(this.path, name)) ?? '';
    return text.includes('\0') ? (this.reject(name, 'it is not UTF-8 text. Save it as UTF-8') ?? '') : text;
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
