import { join } from 'node:path';
import { stringify } from 'yaml';
import { createSampleProject } from '../../src/demo/sample-project.ts';
import { scriptedModel } from '../../src/demo/scripted-model.ts';
import { report } from '../../src/demo/story.ts';
import { statusOf } from '../../src/engine/status.ts';
import { currentGate } from '../../src/engine/steps.ts';
import { decideGate } from '../../src/runtime/runs/gate-decisions.ts';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { RunHandle } from '../../src/runtime/runs/run-handle.ts';
import { scratchProject, scriptModel, untilRun } from './project.ts';
import { git, scratchDir, until } from './scratch.ts';

export { call } from '../../src/demo/scripted-model.ts';
export { allMet, noFindings, read, report, shell, write } from '../../src/demo/story.ts';

const MOST_REQUESTS = 400;

/**
 * The demo's sample project, and a model that follows the next move and acts out `scenes`, by step title.
 * `intercept` may answer any request in its place.
 */
export async function pipelineProject(scenes, { files = {}, intercept = () => {}, settings, inputTokens } = {}) {
  const root = scratchDir();
  await createSampleProject(root);
  const project = scratchProject({}, root);
  project.write(files);
  git(root, 'add', '-A');
  git(root, 'commit', '-qm', 'Set up', '--allow-empty');

  const briefs = {};
  const titles = new Map();
  const follow = scriptedModel({
    linesFor({ title, brief, take }) {
      briefs[title] = [...(briefs[title] ?? []), brief];
      const scene = scenes[title] ?? [report(`No scene for ${title}.`, { status: 'BLOCKED' })];
      return typeof scene === 'function' ? scene(take) : scene;
    },
  });
  const requests = await scriptModel(
    project,
    async (request) => {
      if (requests.length > MOST_REQUESTS) return { status: 400 };
      const title = /^(?:.*context: )?## Your step\n(.*)/m.exec(request.news)?.[1];
      if (title && request.agentId) titles.set(request.agentId, title);
      return (await intercept(request, titles.get(request.agentId))) ?? follow(request);
    },
    { settings: { permissions: { defaultMode: 'default', allow: ['Bash'] }, ...settings }, inputTokens },
  );
  const requestsOf = (title) =>
    requests.filter(({ thread, agentId }) => (title === 'lead' ? thread === title : titles.get(agentId) === title));
  const handle = () => new RunHandle(new ProjectSetup(project.store()), project.run().id);

  return Object.assign(project, {
    requests,
    /** Every brief that each step was given, by title. */
    briefs,
    requestsOf,
    /** All that the agents of a step, or the lead, were told. */
    heardBy: (title) =>
      requestsOf(title)
        .map(({ news }) => news)
        .join('\n'),
    artifact: (name) => project.read(join('.steplamp/runs', project.run().id, name)),
    statuses: () => Object.fromEntries(project.run().steps.map((step) => [step.id, statusOf(project.run(), step)])),
    headless: (...args) => project.cli([args[0], '--headless', ...args.slice(1)]),
    /** Waits for a gate, and decides it as `steplamp gate` does once it is confirmed. */
    async decide(keyword = 'APPROVE', note = '', terminal = undefined) {
      const gate = currentGate(await untilRun(project, currentGate, terminal));
      await decideGate(handle(), { gate: gate.id, hash: gate.hash, keyword, note, via: 'cli' });
      return gate;
    },
    /** Runs with no screen, and approves the gates that end a step. */
    async approving(...args) {
      let result = await project.headless(...args);
      const passedOn = args.includes('--') ? args.slice(args.indexOf('--')) : [];
      while (result.exitCode === 2 && /^(?:step|question)$/.test(currentGate(project.run())?.kind)) {
        await project.decide();
        result = await project.headless('resume', ...passedOn);
      }
      return result;
    },
  });
}

/** A YAML file outside the project. */
export function yamlFile(value) {
  return join(scratchDir({ 'given.yaml': stringify(value) }), 'given.yaml');
}

/** Types into Claude's box, and sends it. */
export async function type(terminal, text) {
  terminal.write(text);
  await until(
    () =>
      terminal
        .screen()
        .replaceAll('\u00a0', ' ')
        .includes(`❯ ${text.slice(0, 40)}`),
    terminal.screen,
  );
  terminal.write('\r');
}

/** A line that is said only once `open()` has been called. */
export function heldLine(line) {
  const { promise, resolve } = withResolvers();
  const held = Object.assign(
    async () => {
      held.isReached = true;
      await promise;
      return line;
    },
    { isReached: false, open: resolve },
  );
  return held;
}

function withResolvers() {
  let resolve = null;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

/** Clicks a worker's tab. */
export async function showTab(terminal, label) {
  const column = await until(() => terminal.screen().split('\n')[0].indexOf(label) + 1, terminal.screen);
  terminal.write(`\x1b[<0;${column};1M\x1b[<0;${column};1m`);
}
