import type { PolicyResult } from '../../engine/evidence.ts';
import { type FileVersion, textOf } from '../file-version.ts';
import type { Versions } from '../snapshot/history.ts';
import { commentLines } from './comments.ts';
import { judged } from './result.ts';

const MAY_HAVE_MARKER = /todo|fixme|hack/i;
const MARKER = /(?<![\w`"'/.-])(?:TODO|FIXME|HACK)(?![\w`"']|\.\w|-[a-z])|^\W+(?:TODO|FIXME|HACK)\b(?![`"'.-])/;
/** A lower-case "todo" or "hack" is an ordinary word, unless it is formatted as a marker. */
const QUIET_MARKER = /^\W*(?:(?:todo|fixme|hack)(?:\([^)]*\))?:|(?:todo|fixme)\W*$)|@todo\b/i;
const THIRD_PARTY = /(?:^|\/)(?:vendor|third_party|node_modules)\/|\.min\.\w+$/;

/** Fails on markers that the changes brought in. One that only moved, even to another file, is not new. */
export function noTodos(versions: readonly Versions[]): PolicyResult {
  const own = versions.filter(({ path }) => !THIRD_PARTY.test(path));
  const old = new Map<string, number>();
  for (const { text } of own.flatMap(({ path, before }) => markersIn(path, before)))
    old.set(text, (old.get(text) ?? 0) + 1);
  const faults = own.flatMap(({ path, after }) =>
    markersIn(path, after).flatMap(({ line, text }) => {
      const left = old.get(text) ?? 0;
      old.set(text, left - 1);
      return left > 0 ? [] : [`${path}:${line}: ${text}`];
    }),
  );
  return judged('no_todos', faults);
}

function markersIn(path: string, version: FileVersion | undefined): { line: number; text: string }[] {
  const source = textOf(version);
  if (!MAY_HAVE_MARKER.test(source)) return [];
  return commentLines(path, source).filter(({ text }) => MARKER.test(text) || QUIET_MARKER.test(text));
}
