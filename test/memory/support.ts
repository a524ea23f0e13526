import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Memory } from '../../src/memory/memory.ts';
import { recall } from '../../src/memory/recall.ts';
import { prepareRunsDir } from '../../src/store/project.ts';
import { manifestFile, PIPELINES } from '../support/engine.ts';

/** Makes a run in the project's real store, with its scope approved. Gives the way to issue its commands. */
export function pastRun(store, id, { goal = 'Some work', paths = ['src'], pipeline = 'quick' } = {}) {
  prepareRunsDir(store.project);
  mkdirSync(store.runDir(id), { recursive: true });
  const issue = (actor, command) => store.issueToRun(id, actor, command);
  const { steps, taskSteps } = PIPELINES.get(pipeline);
  const rest = { tree: 't', policyCommands: [], packReviewers: [], refineRounds: 3 };
  const spec = { id, title: goal, goal, pipeline, steps, taskSteps, ...rest };
  issue('person', { type: 'create', spec, manifest: manifestFile({ goal, allowed_paths: paths, checks: [] }) });
  const decide = (keyword, note = '') => {
    const [{ id: gate, hash }] = store.readRun(id).gates;
    issue('person', { type: 'decide', gate, hash, keyword, note, via: 'key', tree: 't' });
  };
  if (store.readRun(id).gates.length > 0) decide('APPROVE');
  return { issue, decide, tell: (text) => issue('person', { type: 'tell', text }) };
}

export function recalled(project, text, paths = [], mem0 = undefined) {
  return recall(new Memory(project.store(), mem0), { text, paths });
}

/** The names of the files in the user's state folder that hold `words`. */
export function cachesWith(project, words) {
  return readdirSync(project.store().stateDir, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile() && readFileSync(join(file.parentPath, file.name), 'utf8').includes(words))
    .map(({ name }) => name);
}
