import { setTimeout } from 'node:timers/promises';
import { takeHeadStart } from '../app/launch/head-start.ts';
import type { AppRequest } from '../app/launch/request.ts';
import { connectHost } from '../terminal/connect-host.ts';

const LONGEST_COURTESY_MS = 200;

const { host, request } = connectHost();
// The pane's program is started first, so that it does not wait for the supervisor or Ink to load.
const headStart = await takeHeadStart(host, request as AppRequest);
const claudeIsUp = new Promise((resolve) => host.on('activity', resolve));
const { openApp } = await import('../app/app.ts');
const controller = await openApp(headStart, request as AppRequest);
// Loading Ink competes for CPU with Claude's start-up, so wait briefly for Claude's first output.
if (headStart.claude?.adoptLead) await Promise.race([claudeIsUp, setTimeout(LONGEST_COURTESY_MS)]);
const { mountScreen } = await import('../../components/mount.tsx');
mountScreen(host, controller);
