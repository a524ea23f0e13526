import { rmSync } from 'node:fs';
import { bundle } from './bundle.ts';

rmSync('dist', { recursive: true, force: true });
await bundle({ main: 'src/cli/main.ts', worker: 'src/cli/worker.ts', watchdog: 'src/terminal/watchdog.ts' }, 'dist');
