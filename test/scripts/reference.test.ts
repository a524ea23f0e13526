import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { generatedFiles } from '../../scripts/reference.ts';
import { loadConfig } from '../../src/store/formats/config.ts';
import { loadDirective } from '../../src/store/formats/directive.ts';
import { loadManifest } from '../../src/store/formats/manifest-file.ts';
import { loadPipelines } from '../../src/store/formats/pipeline-file.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

const read = (path) => readFileSync(join(REPO, path), 'utf8');

test.each([...generatedFiles()])('%s is current (if not, run npm run generate)', (path, text) => {
  expect(read(path)).toBe(text);
});

const examples = [...(read('docs/manifest.md') + read('docs/pipelines.md')).matchAll(/```yaml\n(# (\S+)\n[^`]*)```/g)];

test.each(examples.map(([, text, name]) => [name, text]))('the example of %s loads', (name, text) => {
  const home = scratchDir({ [name]: text });
  const contentOf = {
    manifest: () => loadManifest(join(home, name), home).allowed_paths,
    config: () => loadConfig({ home }).checks,
    directive: () => loadDirective(join(home, name), home).plan,
    pipelines: () => [...loadPipelines({ home }).values()].filter(({ builtIn }) => !builtIn),
  };
  expect(contentOf[name.split(/[./]/)[0]]()).not.toHaveLength(0);
});
