import { structuredPatch } from 'diff';
import { MASK, redact } from '../../judge/redact.ts';
import { contentOf, type FileVersion, sizeOf } from '../file-version.ts';
import type { LineCounts } from './compare.ts';
import type { Versions } from './history.ts';
import { holdsSecrets, isGenerated } from './ignored-kinds.ts';

const LARGEST_SHOWN = 2 ** 18;
const MOST_CHANGED_LINES = 2000;

/** A name and what sets it, as in `export KEY=`, `key: ` and `"key": `. Base64 ends in `=` too, so a value must follow. */
const ASSIGNMENT = /^\s*(?:#\s*)?(?:export\s+)?["']?[\w.-]{1,60}["']?\s*[=:]\s*(?=[^=\s])/;
const SECRET_SETTING =
  /((?:key|token|secret|pass(?:word|wd|phrase)?|auth|credentials?|dsn|salt)["']?\s{0,4}[=:]\s{0,4})(?:"[^"\n]*"|'[^'\n]*'|[^\s"'][^\n]*)/gi;

/** The change to an ignored file as a unified diff. People keep secrets there, so values are masked more widely than elsewhere. */
export function describeCopy(root: string, { path, before, after }: Versions): LineCounts & { patch: string } {
  const [from, to] = ['a', 'b'].map((side) => quote(`${side}/${path}`));
  const header = `diff --git ${from} ${to}\n`;
  const note = (text: string): ReturnType<typeof describeCopy> => ({
    added: 0,
    removed: 0,
    patch: `${header}${text}\n`,
  });
  if ([before, after].some((side) => side && !contentOf(side))) return note('Ignored by git, and too large to copy');
  const [oldText, newText] = [textIn(before), textIn(after)];
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES };
  const hunks =
    oldText !== undefined && newText !== undefined && (after || !isGenerated(root, path))
      ? structuredPatch('', '', oldText, newText, '', '', options)?.hunks
      : undefined;
  if (!hunks?.length) return note(`Ignored by git: ${describeSize(before)} before, ${describeSize(after)} now`);

  const holdsKey = /PRIVATE KEY-----/.test(`${oldText}${newText}`);
  const mask = holdsKey || holdsSecrets(root, path) ? maskWhole : maskSettings;
  const body = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart - Number(oldLines === 0)},${oldLines} +${newStart - Number(newLines === 0)},${newLines} @@`,
    ...lines.map((line) => (line.startsWith('\\') ? line : line.charAt(0) + mask(line.slice(1)))),
  ]);
  const count = (sign: string): number => body.filter((line) => line.startsWith(sign)).length;
  const names = `--- ${before ? from : '/dev/null'}\n+++ ${after ? to : '/dev/null'}`;
  return { added: count('+'), removed: count('-'), patch: `${header}Ignored by git\n${names}\n${body.join('\n')}\n` };
}

/** Git's diffs know nothing of the rights of group and others. */
export function describeOpening(path: string, rights: number): string {
  const letters = (bits: number): string => [...'rwx'].map((letter, at) => (bits & (4 >> at) ? letter : '-')).join('');
  const header = `diff --git ${quote(`a/${path}`)} ${quote(`b/${path}`)}\n`;
  return `${header}No longer private: group ${letters(rights >> 3)}, others ${letters(rights)}\n`;
}

/** Keeps only the name of a setting. */
function maskWhole(line: string): string {
  return /^[\s{}[\],]*$|^[A-Z_]+=\r?$/.test(line) ? line : `${ASSIGNMENT.exec(line)?.[0] ?? ''}${MASK}`;
}

function maskSettings(line: string): string {
  return redact(line.replace(SECRET_SETTING, `$1${MASK}`));
}

function textIn(version: FileVersion | undefined): string | undefined {
  const content = version?.content ?? Buffer.alloc(0);
  return version?.large || content.length > LARGEST_SHOWN || content.includes(0) ? undefined : content.toString();
}

function describeSize(version: FileVersion | undefined): string {
  const content = version && contentOf(version);
  return content ? `${sizeOf(content)} bytes` : 'absent';
}

function quote(path: string): string {
  return JSON.stringify(path) === `"${path}"` ? path : JSON.stringify(path);
}
