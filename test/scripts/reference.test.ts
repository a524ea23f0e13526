import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { generatedFiles } from '../../scripts/reference.ts';
import { refuseUncheckedTerms } from '../../src/runtime/runs/directives.ts';
import { loadConfig } from '../../src/store/formats/config.ts';
import { loadDirective } from '../../src/store/formats/directive.ts';
import { loadManifest } from '../../src/store/formats/manifest-file.ts';
import { loadPipelines } from '../../src/store/formats/pipeline-file.ts';
import { loadRoles } from '../../src/store/formats/role-file.ts';
import { PAGES, tokensOf } from '../support/manual.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

const read = (path) => readFileSync(join(REPO, path), 'utf8');

test.each([...generatedFiles()])('%s is current (if not, run npm run generate)', (path, text) => {
  expect(read(path)).toBe(text);
});

/** A YAML example names its file in a comment on its first line. The only Markdown example is a role. */
const examples = PAGES.flatMap((page) =>
  tokensOf(page, 'code')
    .filter(({ lang }) => ['yaml', 'json', 'markdown'].includes(lang))
    .map(({ lang, text }) => {
      const name = lang === 'markdown' ? 'roles/example.md' : /^# (?:\.steplamp\/)?(\S+)\n/.exec(text)?.[1];
      return [name, page, text];
    }),
);

test.each(examples)('the example of %s in %s loads', (name, _, text) => {
  expect(name, 'the name of its file, in a first comment').toBeDefined();
  const home = scratchDir({ [name]: text });
  const own = (loaded) => [...loaded.values()].filter(({ builtIn }) => !builtIn);
  const defaults = loadConfig({ home: scratchDir() });
  const contentOf = {
    manifest: () => loadManifest(join(home, name), home).allowed_paths,
    config: () =>
      Object.entries(loadConfig({ home })).filter(([key, value]) => !isDeepStrictEqual(value, defaults[key])),
    directive() {
      const directive = loadDirective(join(home, name), home);
      // The manual's commands pass it to this pipeline.
      refuseUncheckedTerms(directive, loadPipelines({ home }).get('quick'));
      return directive.plan;
    },
    pipelines: () => own(loadPipelines({ home })),
    roles: () => own(loadRoles({ home })),
    github: () => Object.keys(parse(text).jobs),
  };
  expect(contentOf[/\w+/.exec(name)[0]]()).not.toHaveLength(0);
});
