import { join, posix, resolve } from 'node:path';
import { namesIn } from '../store/files.ts';
import { statOf } from '../workspace/disk.ts';

/** Gives the absolute path of a test's file, or an empty string. */
export type FindTestFile = (file: string | undefined, className: string) => string;

const JVM_LANGUAGES = { java: 'java', kotlin: 'kt', groovy: 'groovy', scala: 'scala' };

/** JUnit XML names a file only sometimes. Otherwise it is looked for where the class's name says that it is. */
export function findTestFile(root: string, module: string): FindTestFile {
  const base = join(root, module);
  const found = new Map<string, string>();
  let sourceSets: string[] | undefined;

  function candidatesFor(className: string): string[] {
    const path = className.replace(/\$.*/, '').replaceAll('.', '/');
    sourceSets ??= namesIn(join(base, 'src')).filter((name) => name !== 'main');
    const jvm = sourceSets.flatMap((set) =>
      Object.entries(JVM_LANGUAGES).flatMap(([folder, ending]) =>
        [...new Set([folder, 'java'])].map((each) => `src/${set}/${each}/${path}.${ending}`),
      ),
    );
    return [className, ...jvm, `${path}.py`, `${posix.dirname(path)}.py`];
  }

  return (file, className) => {
    const key = `${file}\0${className}`;
    const path =
      found.get(key) ??
      (file ? [file] : candidatesFor(className))
        .map((candidate) => resolve(base, candidate))
        .find((candidate) => statOf(candidate)?.isFile()) ??
      '';
    found.set(key, path);
    return path;
  };
}
