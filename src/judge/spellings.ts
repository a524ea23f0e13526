// The forms in which programs print a value, and how each is found in a text.

export const SHORTEST = 6;
/** A shorter value is masked only as a whole word. */
const UNMISTAKABLE = 12;
const LONGEST_INSIDE_BASE64 = 200;
/** These end in a letter or a digit, but not in a word: `\n`, `%3D`, and a terminal's colour. */
const AFTER_ESCAPE = String.raw`(?<=\\[nrt]|%[\dA-F]{2}|\[[\d;]{0,12}m)`;

export function spellingsOf(value: string): string[] {
  const lines = value.split(/\r?\n/).filter((line) => line.length >= UNMISTAKABLE && !line.startsWith('-----'));
  const inMarkup = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return [
    value,
    ...lines,
    JSON.stringify(value).slice(1, -1),
    value.replace(/[\\']/g, '\\$&'),
    value.replaceAll("'", "'\\''"),
    inMarkup,
    inMarkup.replaceAll('"', '&quot;'),
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ '': value }).toString().slice(1),
    Buffer.from(value).toString('base64').replace(/=+$/, ''),
    ...insideBase64(value),
  ];
}

/** Finds any of the secrets, the longest first. */
export function patternFor(secrets: Set<string>): RegExp {
  const patterns = [...secrets]
    .sort((a, b) => b.length - a.length)
    .map((secret) => {
      const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      return secret.length >= UNMISTAKABLE ? literal : `(?:(?<![A-Za-z\\d])|${AFTER_ESCAPE})${literal}(?![A-Za-z\\d])`;
    });
  return new RegExp(patterns.join('|'), 'g');
}

/**
 * Replaces what is left of a secret in text that was shortened: its start before `…`, or its start and end around
 * `...`. Three dots alone are too common to count.
 */
export function replaceCut(text: string, secrets: Set<string>, replace: (left: string) => string): string {
  let [result, done] = ['', 0];
  for (const { 0: dots, index } of text.matchAll(/…|(?<=[^\s.,([{])\.{3}(?=[^\s.])/g)) {
    const [before, afterAt] = [text.slice(Math.max(done, index - 200), index), index + dots.length];
    let [start, end] = [index, index];
    for (const secret of secrets) {
      const head = keptStart(before, secret);
      const tail = head > 0 ? keptEnd(text, afterAt, secret.slice(head)) : 0;
      if (index - head < start && (dots === '…' || tail > 0))
        [start, end] = [index - head, tail ? afterAt + tail : index];
    }
    if (start === index) continue;
    result += text.slice(done, start) + replace(text.slice(start, end));
    done = end;
  }
  return result + text.slice(done);
}

/** How much of the start of `secret` the text ends in. */
function keptStart(text: string, secret: string): number {
  const head = secret.slice(0, SHORTEST);
  for (let at = text.indexOf(head); at >= 0; at = text.indexOf(head, at + 1))
    if (secret.startsWith(text.slice(at))) return text.length - at;
  return 0;
}

/** How much of the end of `secret` the text goes on with. */
function keptEnd(text: string, from: number, secret: string): number {
  for (let length = Math.min(secret.length, 200); length >= 4; length--)
    if (text.startsWith(secret.slice(-length), from)) return length;
  return 0;
}

/** In `user:password`, a value may start at any of three places in a group of base64. These letters are its alone. */
function insideBase64(value: string): string[] {
  if (value.length > LONGEST_INSIDE_BASE64) return [];
  return [0, 1, 2]
    .map((shift) => Buffer.from(' '.repeat(shift) + value))
    .map((bytes, shift) =>
      bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3)),
    )
    .filter(({ length }) => length >= UNMISTAKABLE);
}
