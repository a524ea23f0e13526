import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { PAGES, tokensOf } from '../support/manual.ts';
import { REPO } from '../support/scratch.ts';

/** As GitHub makes them. */
const anchorsOf = (page) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('every link in %s leads to a file and a heading', (page) => {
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
