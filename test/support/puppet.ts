import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { scratchProject, scriptModel, untilRun } from './project.ts';
import { scratchDir, until } from './scratch.ts';

export { call } from '../../src/demo/scripted-model.ts';

export const FOCUS_KEY = '\x11';
export const HALT_KEY = '\x1c';
const TYPING_PAUSE_MS = 600;

/** `node check.cjs` passes once src/a.txt says "right". */
const FILES = {
  'src/a.txt': 'start\n',
  'docs/b.txt': 'untouched\n',
  'check.cjs': `if (!require('fs').readFileSync('src/a.txt', 'utf8').includes('right')) {
  console.log('a.txt is not right');
  process.exit(1);
}\n`,
};
export const MANIFEST = { goal: 'Put a.txt right', allowed_paths: ['src/'], checks: ['node check.cjs'] };
/** A user who lets Claude run any command without a dialog. */
export const TRUSTING = { permissions: { defaultMode: 'default', allow: ['Bash'] } };

export const bash = (command, more = {}) => ({ tool: 'Bash', input: { command, description: 'Run it', ...more } });

/** A project whose real `claude` talks to a model that the test moves by hand, one reply at a time. */
export async function puppetProject({
  files = {},
  settings = TRUSTING,
  project = scratchProject({ ...FILES, ...files }),
} = {}) {
  let waiting = null;
  let terminal = null;
  /** What the model judge answers, in order. With none left, its API fails. */
  const opinions = [];
  const requests = await scriptModel(
    project,
    (request) => {
      if (request.thread === 'side') return undefined;
      if (request.tools.includes('StructuredOutput')) return opinionIn(request, opinions);
      if (request.news.includes('Respond with TEXT ONLY')) return '<summary>Some work was done.</summary>';
      return new Promise((answer) => {
        waiting = { news: request.news, answer };
      });
    },
    { settings },
  );
  const asked = () =>
    until(
      () => waiting,
      () => `a request to the model, with this screen:\n${terminal?.screen()}`,
    );

  const model = {
    requests,
    opinions,
    /** Resolves to what the model has been told since it last spoke. */
    hears: async () => (await asked()).news,
    async says(reply) {
      const { answer } = await asked();
      waiting = null;
      answer(reply);
    },
    /** Replies, and resolves to what comes back. */
    async does(reply) {
      await model.says(reply);
      return model.hears();
    },
    /** Hands in a step after which the run waits for the person. Resolves to the gate. */
    async handsIn(reply) {
      await model.says(reply);
      await person.untilRun(({ gates }) => gates.length > 0);
      await terminal.waitFor('steplamp takes it from here');
      return person.untilAsked();
    },
    async writes(path, content) {
      const file_path = `${project.root}/${path}`;
      if (project.read(path) !== undefined) await model.does({ tool: 'Read', input: { file_path } });
      return model.does({ tool: 'Write', input: { file_path, content } });
    },
    /** Ends the turn, which steplamp must let end. */
    async rests(words = 'Over to you.') {
      await model.says(words);
      await terminal.waitFor(new RegExp(`${words}[\\s\\S]*for \\d+s`));
    },
    /** Drops a request whose Claude has gone. */
    forget() {
      waiting = null;
    },
  };

  const person = {
    open(args, options) {
      terminal = project.open(args, options);
      return terminal;
    },
    sees: (expected) => terminal.waitFor(expected),
    untilRun: (holds) => untilRun(project, holds, terminal),
    untilGate: async (kind) => (await person.untilRun(({ gates }) => gates[0]?.kind === kind)).gates[0],
    /** Resolves to the open gate once every turn has ended, with no further request, and the person can type. */
    async untilAsked() {
      const { gates } = await person.untilRun((run) => run.gates.length > 0);
      await terminal.waitFor(/✓ guarded[\s\S]*waiting for you/);
      await terminal.waitFor(/─.*\n❯\s/);
      expect(waiting).toBeNull();
      return gates[0];
    },
    /** Types into Claude's box, and sends it. */
    async types(text) {
      terminal.write(text);
      await terminal.waitFor(new RegExp(`─.*\\n❯\\s${text.slice(0, 30).replace(/\W/g, '\\$&')}`));
      terminal.write('\r');
    },
    /** Types VIEW, closes what opens, and goes back to Claude. Resolves to the screen as it was while open. */
    async views() {
      await person.types('view');
      const screen = await terminal.waitFor('Esc close');
      terminal.write('q');
      await terminal.waitFor('Esc Claude');
      terminal.write(FOCUS_KEY);
      await terminal.waitFor('^Q sidebar');
      return screen;
    },
    /** Presses Esc. Before a turn's first reply, Claude would put the prompt back into the box instead. */
    async interrupts() {
      const count = () => terminal.screen().split('Interrupted').length;
      const before = count();
      model.forget();
      terminal.write('\x1b');
      await until(() => count() > before, terminal.screen);
    },
    /** Presses a key of the sidebar's once the footer offers it, after the pause that such keys need. */
    async presses(key, offer) {
      await terminal.waitFor(offer);
      await setTimeout(TYPING_PAUSE_MS);
      terminal.write(key);
    },
    /** Cancels a halted Claude's turn. */
    async cancelsTurn() {
      await person.presses('c', 'c cancel turn');
      await terminal.waitFor(/HALTED.*may only read[\s\S]*Interrupted[\s\S]*\^Q sidebar/);
      model.forget();
    },
  };
  return { project, model, person };
}

/** A quick run whose manifest the person has just approved. The model has been told to build. */
export async function approvedRun({ manifest = {}, claudeArgs = [], prepare = () => {}, ...options } = {}) {
  const scene = await puppetProject(options);
  const { project, model, person } = scene;
  await prepare(project);
  const manifestPath = manifestFile(manifest);
  const app = person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestPath, '--', ...claudeArgs]);
  await person.untilAsked();
  await person.types('APPROVE');
  await model.hears();
  return { ...scene, app, manifestPath };
}

export function manifestFile(fields = {}) {
  return join(scratchDir({ 'scope.yaml': stringify({ ...MANIFEST, ...fields }) }), 'scope.yaml');
}

function opinionIn({ body }, opinions) {
  if (body.messages.some(({ role }) => role === 'assistant')) return 'Done.';
  const opinion = opinions.shift();
  return opinion ? { tool: 'StructuredOutput', input: { confidence: 0.9, ...opinion } } : { status: 400 };
}

/** How often `text` has reached the lead, in the conversation as it last stood. */
export function timesTold({ requests }, text) {
  const { messages } = requests.findLast(({ thread }) => thread === 'lead').body;
  return JSON.stringify(messages.filter(({ role }) => role === 'user')).split(text).length - 1;
}
