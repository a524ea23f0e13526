import { STATUS_WORDS, type StatusWord } from './evidence.ts';

export interface StatusLine {
  status: StatusWord;
  detail: string;
}

const STATUS_LINE = new RegExp(
  `^[\\s>*_\`]*STATUS[*_]*:[\\s*_\`]*(${STATUS_WORDS.join('|')})(?![a-z0-9])[*_\`]*(?:\\s*[—–:-]+\\s*(.*?))?[\\s*_\`.]*$`,
  'i',
);
const LONGEST_STATUS_LINE = 2000;

/** Reads the STATUS from a text's last line. A mention anywhere else is prose. */
export function readStatusLine(text: string): StatusLine | undefined {
  const body = text
    .trimEnd()
    .replace(/\n\s{0,8}```$/, '')
    .trimEnd();
  const match = STATUS_LINE.exec(body.slice(body.lastIndexOf('\n') + 1).slice(0, LONGEST_STATUS_LINE));
  const status = STATUS_WORDS.find((word) => word === match?.[1]?.toUpperCase());
  return status && { status, detail: match?.[2] ?? '' };
}

export function writeStatusLine({ status, detail }: StatusLine): string {
  const oneLine = detail.replace(/\s+/g, ' ').trim();
  return status === 'CLEAN' || !oneLine ? `STATUS: ${status}` : `STATUS: ${status} — ${oneLine}`;
}
