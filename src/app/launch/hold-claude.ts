import { addedDirectories } from '../../agents/claude/added-directories.ts';
import { routeHooks } from '../../runtime/session/hook-router.ts';
import type { Session } from '../../runtime/session/session.ts';
import type { PreparedClaude } from './prepare-claude.ts';

/** From now on the session answers Claude's hooks and our tools. */
export function holdClaude(claude: PreparedClaude, session: Session): void {
  const { project, env } = session.store;
  session.setup.judgeContext.addedDirs = addedDirectories(project.root, env, claude.flags);
  let tools: Promise<(request: Request) => Promise<Response>> | undefined;
  claude.serve({
    hook: routeHooks(session),
    mcp: async (request) => {
      tools ??= serveOurTools(session);
      return (await tools)(request);
    },
  });
}

// Loaded late, since the handshake need not wait for it.
async function serveOurTools(session: Session): Promise<(request: Request) => Promise<Response>> {
  const [{ serveTools }, { runTool }] = await Promise.all([
    import('../../agents/claude/mcp.ts'),
    import('../../runtime/session/tools.ts'),
  ]);
  return serveTools((...call) => runTool(session, ...call));
}
