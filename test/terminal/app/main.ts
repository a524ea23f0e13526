import { runTerminal } from '../../../src/terminal/run-terminal.ts';

const request = JSON.parse(process.argv[2]);
const { hasPane = true, sidebarWidth } = request;
await runTerminal({ worker: new URL('./worker.js', import.meta.url), request, hasPane, sidebarWidth });
