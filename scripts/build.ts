import { rmSync, writeFileSync } from 'node:fs';
import { BUILT_IN_CAST, castOf } from '../src/claude/cast.ts';
import { loadPipelines } from '../src/store/formats/pipeline-file.ts';
import { loadRoles } from '../src/store/formats/role-file.ts';
import { bundle } from './bundle.ts';
import { notices } from './notices.ts';

rmSync('dist', { recursive: true, force: true });
const inputs = await bundle(
  { main: 'src/cli/main.ts', worker: 'src/cli/worker.ts', watchdog: 'src/terminal/processes/watchdog.ts' },
  'dist',
);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices(inputs));

const noProject = { home: 'dist' };
writeFileSync(BUILT_IN_CAST, JSON.stringify(castOf(loadRoles(noProject), loadPipelines(noProject))));
