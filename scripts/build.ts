import { rmSync, writeFileSync } from 'node:fs';
import { BUILT_IN_CAST, castOf } from '../src/agents/claude/cast.ts';
import { loadPipelines } from '../src/store/formats/pipeline-file.ts';
import { bundle, bundleFront } from './bundle.ts';
import { notices } from './notices.ts';
import { WORD_SOURCES, writeWordVectors } from './word-vectors.ts';

rmSync('dist', { recursive: true, force: true });
// These verbs run in shell prompts and scripts, or stand between a person and Claude's first prompt.
const front = await bundleFront(
  'src/cli/main.ts',
  'dist/main.cjs',
  /^src\/cli\/verbs\/(?:reading|halting|runs|app)\.ts$/,
);
const rest = await bundle(
  { ...front.deferred, worker: 'src/cli/worker.ts', watchdog: 'src/terminal/processes/watchdog.ts' },
  'dist',
);
await writeWordVectors();
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices([...front.inputs, ...rest, ...WORD_SOURCES]));

const noProject = { home: 'dist' };
writeFileSync(BUILT_IN_CAST, JSON.stringify(castOf(loadPipelines(noProject))));
