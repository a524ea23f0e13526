export const MCP_SERVER = 'steplamp';

/** It does nothing and is not listed. A hook calls it, which makes Claude wait until it has loaded the other tools. */
export const READY_TOOL = 'ready';

export function toolName(name: string): string {
  return `mcp__${MCP_SERVER}__${name}`;
}
