import { Refusal } from '../../engine/errors.ts';
import type { Stamp } from '../../engine/stamp.ts';
import { parseSealed, stringifySealed } from './sealed-json.ts';
import type { SigningKey } from './signing-key.ts';

const FORMAT = 1;
const MAC_FIELD = ',"mac":"';

/** One line holds all the events of one command, so a command is on disk whole or not at all. */
export interface Entry<Event> extends Stamp {
  events: Event[];
  /** Set on the line that adopts another user's journal: a hash of all earlier lines, which this user accepts. */
  adopts?: string;
}

export interface Line<Event> extends Entry<Event> {
  format: number;
  key: string;
  mac: string;
}

/** What is wrong with a line, worded to follow its number in a message. */
export class Damage extends Refusal {
  constructor(
    fault: string,
    readonly wayOut = 'Repair the file, or move it aside to go on without it',
  ) {
    super(fault);
  }
}

export function encodeLine<Event>(entry: Entry<Event>, previousMac: string, key: SigningKey): string {
  const body = stringifySealed({ format: FORMAT, key: key.id, ...entry }, key).slice(0, -1);
  return `${body}${MAC_FIELD}${key.sign(previousMac + body)}"}\n`;
}

/** Gives `undefined` for text that is not JSON, which on an unfinished last line is a torn write. With `isVerified`, the signature was checked before. */
export function decodeLine<Event>(
  text: string,
  previousMac: string,
  key: SigningKey,
  isVerified: boolean,
): Line<Event> | undefined {
  let line: Partial<Line<Event>> | null;
  try {
    line = parseSealed(text, key);
  } catch {
    return undefined;
  }
  if (typeof line?.format === 'number' && line.format > FORMAT) {
    throw new Damage(
      `is in format ${line.format}, and this steplamp reads format ${FORMAT}`,
      'Upgrade steplamp to open it',
    );
  }
  if (line?.format !== FORMAT || !Array.isArray(line.events) || !text.endsWith(`${MAC_FIELD}${line.mac}"}`)) {
    throw new Damage('is not a journal entry');
  }
  if (
    !isVerified &&
    line.key === key.id &&
    line.mac !== key.sign(previousMac + text.slice(0, text.lastIndexOf(MAC_FIELD)))
  ) {
    throw new Damage('fails its signature: it was edited or forged, or a line before it was removed');
  }
  return line as Line<Event>;
}
