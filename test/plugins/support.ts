import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { listPluginRuns, readPluginRun } from '../../src/plugins/runs.ts';
import { scratchDir } from '../support/scratch.ts';

export const NO_HOME = { HOME: '/no/such/home' };

export function under(folder, files) {
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
}

/** The only run among these files, which count as written a second apart, in order. */
export function onlyRun(files, env = () => ({})) {
  const root = scratchDir(files);
  Object.keys(files).forEach((name, index, all) => {
    age(join(root, name), all.length - index);
  });
  const [summary] = listPluginRuns(root, { ...NO_HOME, ...env(root) });
  return summary && readPluginRun(root, { ...NO_HOME, ...env(root) }, summary.id);
}

export function age(path, seconds) {
  const time = Date.now() / 1000 - seconds;
  utimesSync(path, time, time);
}

/** The steps that have begun, as `id` when reported and otherwise `id:status`. */
export function progress(run) {
  return run.steps
    .filter(({ status }) => status !== 'queued')
    .map(({ id, status }) => (status === 'reported' ? id : `${id}:${status}`))
    .join(' ');
}
