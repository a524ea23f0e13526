import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const MADE_UP_KEY = 'made-up-key-for-a-scripted-model-00000000';

export interface Scratch {
  /** An empty folder that becomes HOME. */
  home: string;
  /** The folder that Claude starts in, which it is told to trust. */
  project: string;
  apiUrl: string;
}

/** An environment built from nothing, in which `claude` talks to a scripted API and shows no first-run dialog. */
export function scratchEnvironment({ home, project, apiUrl }: Scratch): Record<string, string> {
  const configDir = join(home, '.claude');
  const runDir = join(home, 'run');
  for (const dir of [configDir, runDir]) mkdirSync(dir, { recursive: true, mode: 0o700 });
  const firstRunAnswers = {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNudge: true,
    hasSeenAutoDefaultNotice: true,
    customApiKeyResponses: { approved: [MADE_UP_KEY.slice(-20)], rejected: [] },
    projects: { [realpathSync(project)]: { hasTrustDialogAccepted: true } },
  };
  writeFileSync(join(configDir, '.claude.json'), JSON.stringify(firstRunAnswers));
  return {
    PATH: process.env.PATH ?? '',
    TERM: 'xterm-256color',
    LANG: 'C.UTF-8',
    SHELL: '/bin/bash',
    HOME: home,
    CLAUDE_CONFIG_DIR: configDir,
    XDG_RUNTIME_DIR: runDir,
    CLAUDE_CODE_TMPDIR: runDir,
    ANTHROPIC_BASE_URL: apiUrl,
    ANTHROPIC_API_KEY: MADE_UP_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    DISABLE_AUTOUPDATER: '1',
  };
}
