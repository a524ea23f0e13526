import { basename, extname } from 'node:path';
import { type Line, span, textOf } from '../text/line.ts';

/** Code is styled this many lines at a time, so a page costs the same in a file of any size. */
const BLOCK_LINES = 120;
/** Longer lines are data or minified code, on which a grammar can take very long. */
const LONGEST_STYLED = 400;
/** Endings that highlight.js has no alias for. */
const LANGUAGES: Record<string, string> = { vue: 'xml', svelte: 'xml', pyi: 'py', jsonl: 'json', gradle: 'java' };

let grammars: typeof import('./grammars.ts') | undefined;

/** Until this resolves, code is shown plain. */
export async function loadSyntax(): Promise<void> {
  grammars ??= await import('./grammars.ts');
}

export function languageOf(path: string): string {
  const name = (extname(path).slice(1) || basename(path)).toLowerCase();
  return Object.hasOwn(LANGUAGES, name) ? (LANGUAGES[name] as string) : name;
}

/** Styles `count` consecutive lines of code as they are asked for. */
export function codeStyler(
  count: number,
  textAt: (index: number) => string,
  language: string,
): (index: number) => Line {
  const blocks = new Map<number, Line[] | undefined>();
  return (index) => {
    const text = textAt(index);
    const from = index - (index % BLOCK_LINES);
    if (grammars && !blocks.has(from)) {
      const lines = Array.from({ length: Math.min(BLOCK_LINES, count - from) }, (_, at) => textAt(from + at));
      const short = lines.map((line) => (line.length > LONGEST_STYLED ? '' : line));
      blocks.set(from, grammars.highlightLines(short, language));
    }
    const line = blocks.get(from)?.[index - from];
    // Whatever a grammar does, the reviewer reads the true text.
    return line && textOf(line) === text ? line : [span(text)];
  };
}
