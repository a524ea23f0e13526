import { describeFence } from '../engine/fence-status.ts';
import type { FenceSupport } from '../workspace/fence/probe.ts';
import { failed, ok, type Result, warning } from './finding.ts';

const INSTALL = 'Install bubblewrap, as with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".';
const NAMESPACES =
  'bubblewrap needs user namespaces, which containers and WSL1 refuse. Ubuntu 24.04 allows them only to a program with an AppArmor profile.';

export function checkFence({ mode, status }: FenceSupport): Result {
  if (status.state === 'on') return ok(`${status.detail} refused a write outside the project, and allowed one inside.`);
  const detail = describeFence(status);
  if (status.state === 'off')
    return warning(detail, `Set "fence: ${mode === 'off' ? 'auto' : 'required'}" in .steplamp/config.yaml.`);
  const fix = status.detail.endsWith('not installed') ? INSTALL : NAMESPACES;
  return mode === 'required' ? failed(`The fence is required, but ${status.detail}.`, fix) : warning(detail, fix);
}
