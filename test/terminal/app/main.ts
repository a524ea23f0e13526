import { userStateDir } from '../../../src/store/user-state.ts';
import { runTerminal } from '../../../src/terminal/run-terminal.ts';

const request = JSON.parse(process.argv[2]);
const { hasPane = true, sidebarWidth } = request;
await runTerminal({
  ledgerDir: userStateDir(),
  worker: new URL('./worker.js', import.meta.url),
  request,
  hasPane,
  sidebarWidth,
});
