import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { REPO } from './scratch.ts';

const manual = readdirSync(join(REPO, 'docs')).filter((name) => name.endsWith('.md'));
export const PAGES = ['README.md', 'CHANGELOG.md', ...manual.map((name) => `docs/${name}`)];

/** A page's Markdown tokens of these types, at any depth. */
export function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(REPO, page), 'utf8')), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}
