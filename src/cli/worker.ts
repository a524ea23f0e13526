import type { AppRequest } from '../supervisor/request.ts';
import { connectHost } from '../terminal/connect-host.ts';

const { host, request } = connectHost();
const { openApp } = await import('../supervisor/app.ts');
const controller = await openApp(host, request as AppRequest);
// Ink loads last, so that the pane's program never waits for it.
const { mountScreen } = await import('../../components/mount.tsx');
mountScreen(host, controller);
