export const MCP_SERVER = 'steplamp';

export function toolName(name: string): string {
  return `mcp__${MCP_SERVER}__${name}`;
}
