import { takeHeadStart } from '../supervisor/launch/head-start.ts';
import type { AppRequest } from '../supervisor/launch/request.ts';
import { connectHost } from '../terminal/connect-host.ts';

const { host, request } = connectHost();
// In this order, the pane's program waits for neither the supervisor nor Ink.
const headStart = await takeHeadStart(host, request as AppRequest);
const { openApp } = await import('../supervisor/app.ts');
const controller = await openApp(headStart, request as AppRequest);
const { mountScreen } = await import('../../components/mount.tsx');
mountScreen(host, controller);
