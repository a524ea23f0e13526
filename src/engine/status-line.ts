import { STATUS_WORDS, type StatusWord } from './evidence.ts';

export interface StatusLine {
  status: StatusWord;
  detail: string;
}

const STATUS_LINE = new RegExp(`^[\\s>#*_\`-]*STATUS[*_]*:[\\s*_\`]*(${STATUS_WORDS.join('|')})(?!_*[a-z0-9])`, 'i');
const LONGEST_DETAIL = 2000;

/** Reads the STATUS from a text's last line. A mention anywhere else is prose. */
export function readStatusLine(text: string): StatusLine | undefined {
  const body = text
    .trimEnd()
    .replace(/\n\s{0,8}```$/, '')
    .trimEnd();
  const line = body.slice(body.lastIndexOf('\n') + 1);
  const match = STATUS_LINE.exec(line);
  const status = STATUS_WORDS.find((word) => word === match?.[1]?.toUpperCase());
  if (!match || !status) return undefined;
  const rest = line.slice(match[0].length).replace(/^[\s*_`.]+/, '');
  // CLEAN followed directly by words, as in "CLEAN would be untrue", is not a status. Other statuses may run on.
  if (status === 'CLEAN' && /^[^—–:(-]/.test(rest)) return undefined;
  const detail = rest.replace(/^[—–:-]+\s*/, '').slice(0, LONGEST_DETAIL);
  return { status, detail: detail.replace(/[\s*_`.]+$/, '') };
}

export function writeStatusLine({ status, detail }: StatusLine): string {
  const oneLine = detail.replace(/\s+/g, ' ').trim();
  return status === 'CLEAN' || !oneLine ? `STATUS: ${status}` : `STATUS: ${status} — ${oneLine}`;
}
