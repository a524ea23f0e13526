import { posix } from 'node:path';

/** One that is never closed runs to the end, so that no text is searched twice. */
const block = (open: RegExp, close: RegExp): RegExp => new RegExp(`${open.source}[^]*?(?:${close.source}|(?![^]))`);

const SLASHES = [/\/\/.*/, block(/\/\*/, /\*\//)];
const HASH = /(?<![$\w{])#.*/;
const DASHES = /--.*/;
const MARKUP = block(/<!--/, /-->/);

const DOUBLE = /(?<!\\)"(?:[^"\\\n]|\\.){0,2000}"/;
const SINGLE = /(?<!\w\w\w|\\)'(?:[^'\\\n]|\\.){0,2000}'/;
const CHARACTER = /'(?:[^'\\\n]|\\.)'/;
const TRIPLE = /"""[\s\S]*?"""|'''[\s\S]*?'''/;
const BACKTICK = /(?<!\\)`(?:[^`\\]|\\[\s\S]){0,20000}`/;
const REGEX = /(?<=[=(,:] ?)\/(?![/*])(?:[^/\\\n]|\\.){1,500}\//;
const ADDRESS = /:\/\/\S*/;

/** File extensions; what opens a comment; and what may hold those characters without opening one. */
const LANGUAGES: [names: string, comments: RegExp[], literals: RegExp[]][] = [
  ['js jsx mjs cjs ts tsx mts cts', SLASHES, [DOUBLE, SINGLE, BACKTICK, REGEX, ADDRESS]],
  ['go', SLASHES, [DOUBLE, CHARACTER, /`[^`]*`/]],
  ['c h cc cpp cxx hpp m mm rs java kt kts scala cs swift zig sol proto v sv', SLASHES, [TRIPLE, DOUBLE, CHARACTER]],
  ['dart groovy gradle css scss sass less jsonc json5 prisma', SLASHES, [TRIPLE, DOUBLE, SINGLE, ADDRESS]],
  ['php tf hcl nix', [...SLASHES, HASH], [DOUBLE, SINGLE, ADDRESS]],
  ['py pyi toml ex exs jl nim graphql gql', [/#.*/], [TRIPLE, DOUBLE, SINGLE]],
  ['sql', [DASHES, ...SLASHES.slice(1)], [DOUBLE, SINGLE]],
  ['lua', [block(/--\[\[/, /\]\]/), DASHES], [DOUBLE, SINGLE]],
  ['hs elm purs ada adb ads vhd', [DASHES, block(/\{-/, /-\}/)], [DOUBLE]],
  ['ml mli fs fsx pas', [block(/\(\*(?!\))/, /\*\)/), /\/\/.*/], [DOUBLE]],
  ['clj cljs cljc edn lisp el scm rkt asm s ini', [/;.*/], [DOUBLE]],
  ['erl hrl tex', [/(?<!\\)%.*/], [DOUBLE]],
  ['f f90 f95', [/!.*/], [DOUBLE, SINGLE]],
  ['vb vbs', [/'.*/], [DOUBLE]],
  ['bat cmd', [/^[ \t]*(?:[Rr][Ee][Mm]\b|::).*/], []],
  ['html htm vue svelte astro', [MARKUP, ...SLASHES], [DOUBLE, SINGLE, ADDRESS]],
  ['md mdx markdown', [MARKUP], [/```[\s\S]*?```/, /`[^`\n]*`/]],
  ['xml svg xaml csproj', [MARKUP], []],
  ['erb ejs jinja j2 njk twig hbs', [MARKUP, /<%#.*|\{#.*|\{\{!.*/], []],
  ['txt rst adoc json jsonl csv tsv lock snap map patch diff log', [], []],
];

const SCANNERS = new Map(
  LANGUAGES.flatMap(([names, comments, literals]) => {
    const scanner = scannerFor(comments, literals);
    return names.split(' ').map((name) => [name, scanner] as const);
  }),
);
/** Shell, Ruby, YAML, make, Dockerfiles and most else. */
const DEFAULT_SCANNER = scannerFor([HASH, /^[ \t]*\/\/.*/], [DOUBLE, SINGLE]);

/** Every line of a file that lies in a comment, cut down to the comment. */
export function commentLines(path: string, text: string): { line: number; text: string }[] {
  const scanner = SCANNERS.get(posix.extname(path).slice(1).toLowerCase()) ?? DEFAULT_SCANNER;
  const found: { line: number; text: string }[] = [];
  let [line, countedTo] = [1, 0];
  for (const { index, 1: comment } of text.matchAll(scanner)) {
    if (!comment) continue;
    line += text.slice(countedTo, index).split('\n').length - 1;
    countedTo = index;
    for (const [offset, part] of comment.split('\n').entries()) found.push({ line: line + offset, text: part.trim() });
  }
  return found;
}

function scannerFor(comments: RegExp[], literals: RegExp[]): RegExp {
  const anyOf = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|') || '(?!)';
  return new RegExp(`${anyOf(literals)}|(${anyOf(comments)})`, 'gm');
}
