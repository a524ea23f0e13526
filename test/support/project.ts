import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { scratchEnvironment } from '../../src/demo/scratch-claude.ts';
import { startScriptedApi } from '../../src/demo/scripted-api.ts';
import { Store } from '../../src/store/store.ts';
import { CLAUDE, STEPLAMP, scratchDir, scratchRepo, until, writeFiles } from './scratch.ts';
import { openTerminal } from './terminal.ts';

/** A repository and a user, both made from nothing, and the built steplamp to run in them. */
export function scratchProject(files = {}, root = scratchRepo(files)) {
  const home = scratchDir();
  const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8', STEPLAMP_CLAUDE: CLAUDE };
  const project = {
    root,
    home,
    env,
    write: (more) => writeFiles(root, more),
    read: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : undefined),
    store: () => new Store(root, env),
    /** The foreground run, as the journal has it now. */
    run() {
      const store = project.store();
      const { foreground } = store.state();
      return foreground && store.readRun(foreground);
    },
    /** Runs a verb with no controlling terminal, as a script would. Resolves to its JSON and `exitCode`. */
    async cli(args, options = {}) {
      const given = { cwd: root, env, extendEnv: false, reject: false, detached: true, ...options };
      const child = execa(process.execPath, [STEPLAMP, ...args], given);
      onTestFinished(() => void child.kill());
      const { stdout, stderr, exitCode } = await child;
      expect(stdout, stderr).toMatch(/^\{.*\}$/);
      return { ...JSON.parse(stdout), exitCode };
    },
    /** Opens steplamp in a terminal of its own. */
    open: (args = [], options = {}) =>
      openTerminal([process.execPath, STEPLAMP, ...args], { cwd: root, env, ...options }),
    /** Runs one of a person's verbs in a terminal, and answers its question. Resolves to the screen and `exitCode`. */
    async confirm(args, key = 'y') {
      const terminal = project.open(args);
      await terminal.waitFor('[y/N]');
      terminal.write(key);
      const { exitCode } = await terminal.exited;
      return { exitCode, screen: terminal.screen() };
    },
  };
  return project;
}

/** Points the project's real `claude` at a scripted API. Resolves to the list of requests that the model is sent. */
export async function scriptModel(project, respond, { settings = {}, inputTokens } = {}) {
  const requests = [];
  const api = await startScriptedApi((request) => {
    requests.push(request);
    return respond(request);
  }, inputTokens);
  onTestFinished(() => {
    api.close();
    expect(api.refused, 'tools that were called but not offered').toEqual([]);
  });
  Object.assign(project.env, scratchEnvironment({ home: project.home, project: project.root, apiUrl: api.url }));
  // Auto mode, Claude's default, needs a classifier.
  writeFiles(project.home, {
    '.claude/settings.json': JSON.stringify({ permissions: { defaultMode: 'default' }, ...settings }),
  });
  return requests;
}

/** Resolves to the foreground run once `holds` is true of it. */
export function untilRun(project, holds, terminal) {
  const check = () => {
    const run = project.run();
    return run && holds(run) && run;
  };
  return until(check, () => `${holds}\n${terminal?.screen() ?? ''}`);
}

/** The process of a steplamp's lead, or of its worker in the given role. */
export function claudePid({ pid }, role) {
  const lines = execFileSync('ps', ['-Aww', '-o', 'pid=,args='], { encoding: 'utf8' }).split('\n');
  const isWanted = (line) => (role ? line.includes(`--name=${role}`) : !line.includes('--name='));
  return Number.parseInt(
    lines.find((line) => line.includes(`--mcp-config=`) && line.includes(`/launches/${pid}/`) && isWanted(line)),
    10,
  );
}
