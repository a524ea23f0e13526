import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { REPO } from '../support/scratch.ts';

const manual = readdirSync(join(REPO, 'docs')).filter((name) => name.endsWith('.md'));
const pages = ['README.md', 'CHANGELOG.md', ...manual.map((name) => `docs/${name}`)];

function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(REPO, page), 'utf8')), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them. */
const anchorsOf = (page) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('every link in %s leads to a file and a heading', (page) => {
  const broken = tokensOf(page, 'link', 'image')
    .map(({ href }) => href)
    .filter((href) => !/^https?:/.test(href))
    .filter((href) => {
      const [file, anchor] = href.split('#');
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(REPO, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
  expect(broken).toEqual([]);
});

test('every path that the architecture page names exists', () => {
  const paths = tokensOf('docs/architecture.md', 'codespan')
    .map(({ text }) => text)
    .filter((text) => /^(?:src|components|scripts|test)\//.test(text));
  expect(paths.length).toBeGreaterThan(0);
  expect(paths.filter((path) => !existsSync(join(REPO, path)))).toEqual([]);
});
