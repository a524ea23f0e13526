import { createHash } from 'node:crypto';
import { Refusal } from '../../engine/errors.ts';
import { visible } from '../../engine/text.ts';
import { type Claims, claimsSchema, RECEIPT_FORMAT, renderClaims } from './claims.ts';
import { WORD_JOINER } from './markdown.ts';

// A receipt lies between two HTML comments, so people can write around it. The second holds its claims as JSON, and
// a checksum. That only tells an accident from an intact receipt: anyone can compute it, and `verify` trusts no claim.

const START = '<!-- steplamp receipt -->';
const END = '<!-- steplamp claims';
const STARTS = /^[ \t]*<!-- steplamp receipt -->/gm;
const ENDS = /^[ \t]*<!-- steplamp claims\s+(\w+)\s([^<>]*)-->/gm;
const GET_ANOTHER = 'Ask its author for a fresh one, from: steplamp report';

export function seal(body: string, claims: Claims): string {
  // Nothing in the data may end the comment, or be changed by an editor. gh rewrites JSON's own \u escapes.
  const data = JSON.stringify(claims).replace(/[^!-~]|[<>@%\\]|-(?=-)/gu, (character) =>
    character === '-' ? '%2D' : encodeURIComponent(character),
  );
  return `${START}\n\n${body}\n\n${END} ${checksumOf(body, data)}\n${data}\n-->\n`;
}

/** The claims of the one receipt in `document`. Refuses a receipt that was cut, edited or made by a newer steplamp. */
export function unseal(document: string): Claims {
  const [starts, ends] = [[...document.matchAll(STARTS)], [...document.matchAll(ENDS)]];
  const [[start], [end]] = [starts, ends];
  if (!start && !document.includes(END))
    throw new Refusal(
      'That text has no steplamp receipt. From a pull request, copy the Markdown source, not the rendered page: gh pr view --json body --jq .body',
    );
  if (starts.length > 1 || ends.length > 1)
    throw new Refusal('That text has more than one receipt. Give one at a time.');
  if (!start || !end || end.index < start.index)
    throw new Refusal(`The receipt is damaged: its ${start ? 'end' : 'start'} is missing. ${GET_ANOTHER}`);
  const [, checksum, wrapped = ''] = end;
  const [body, data] = [document.slice(start.index + start[0].length, end.index), wrapped.replace(/\s/g, '')];
  if (checksum !== checksumOf(body, data))
    throw new Refusal(`The receipt was edited or damaged after steplamp wrote it. ${GET_ANOTHER}`);
  const claims = parseClaims(data);
  if (!normalize(body).includes(normalize(renderClaims(claims))))
    throw new Refusal(`The receipt was edited: its text does not say what its data says. ${GET_ANOTHER}`);
  return claims;
}

export function holdsReceipt(document: string, claims: Claims): boolean {
  try {
    return JSON.stringify(unseal(document)) === JSON.stringify(claims);
  } catch {
    return false;
  }
}

/** Puts a new receipt in place of the one in a description, or after the description if it has none. */
export function replaceReceiptIn(description: string, receipt: string): string {
  const [start] = description.matchAll(STARTS);
  const end = [...description.matchAll(ENDS)].at(-1);
  if (!start || !end || end.index < start.index) return `${description.trimEnd()}\n\n${receipt}`.trimStart();
  return description.slice(0, start.index) + receipt.trimEnd() + description.slice(end.index + end[0].length);
}

function parseClaims(data: string): Claims {
  let value: unknown;
  try {
    value = JSON.parse(decodeURIComponent(data));
  } catch {
    throw new Refusal(`The receipt is damaged: its data is not JSON. ${GET_ANOTHER}`);
  }
  const format = (value as { format?: unknown } | null)?.format;
  if (typeof format === 'number' && format > RECEIPT_FORMAT)
    throw new Refusal('A newer steplamp wrote this receipt. Update steplamp to verify it.');
  const { data: claims, error } = claimsSchema.safeParse(value);
  if (claims) return claims;
  throw new Refusal(
    `The receipt is damaged: "${visible(error.issues[0]?.path.join('.') ?? '')}" in its data is not valid. ${GET_ANOTHER}`,
  );
}

function checksumOf(body: string, data: string): string {
  return createHash('sha256').update(normalize(body)).update(data).digest('hex').slice(0, 16);
}

/** Leaves out what editors, formatters and browsers change: line endings, wrapping, escapes and invisible characters. */
function normalize(markdown: string): string {
  return markdown
    .normalize()
    .replace(/[\s\\]/g, '')
    .replaceAll(WORD_JOINER, '');
}
