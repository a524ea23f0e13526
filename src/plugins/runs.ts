import { join } from 'node:path';
import { findProject } from '../store/project.ts';
import type { RunSummary, RunView } from '../view/model.ts';
import { agentPipelineRuns } from './agent-pipeline/runs.ts';
import { foldersIn, infoOf } from './disk.ts';
import type { Candidate } from './reading.ts';
import { type FoundRun, toSummary, toView } from './run-view.ts';
import { sherpaRuns } from './sherpa/runs.ts';
import { teamRuns } from './team-session.ts';

// Reads other plugins' runs from their files. Nothing here writes a file or runs a command.

/** No plugin says when its session has gone, so a run counts as live for this long after its last change. */
const LIVE_FOR_MS = 4 * 60 * 60 * 1000;
const MOST_READ_FOR_LIVE = 20;

type Named = Candidate & { id: string };

/** Newest first. */
export function listPluginRuns(root: string, env: NodeJS.ProcessEnv): RunSummary[] {
  const runs = readAll(candidatesIn(root, env));
  const live = runs.find(mayBeLive);
  return runs.map((run) => toSummary(run, run === live));
}

/** Takes an id from the list, `source:name`, or, if `allowPart()` is true, a part of an id that fits only one. */
export function readPluginRun(
  root: string,
  env: NodeJS.ProcessEnv,
  id: string,
  { allowPart = (): boolean => false } = {},
): RunView | undefined {
  const candidates = candidatesIn(root, env);
  const named = candidates.filter((each) => each.id === id || `${each.source}:${each.name}` === id);
  const fitting = named.length > 0 || !allowPart() ? named : candidates.filter((each) => each.id.includes(id));
  const [run] = named.length > 0 || fitting.length === 1 ? readAll(fitting) : [];
  return run && toView(run, mayBeLive(run) && liveAmong(candidates)?.id === run.id);
}

/** The unfinished run that changed last, if it changed in the last four hours. */
export function livePluginRun(root: string, env: NodeJS.ProcessEnv): RunView | undefined {
  const run = liveAmong(candidatesIn(root, env));
  return run && toView(run, true);
}

/** A run's id is its own name, with its source before it if steplamp or another plugin has that name too. */
function candidatesIn(root: string, env: NodeJS.ProcessEnv): Named[] {
  const candidates = [...agentPipelineRuns(root), ...teamRuns(root), ...sherpaRuns(root, env)];
  const taken = new Set(candidates.length > 0 ? foldersIn(findProject(root, env).runsDir) : []);
  return candidates.map((candidate) => {
    const { source, name, dir } = candidate;
    const id = [name, `${source}:${name}`].find((each) => !taken.has(each)) ?? `${source}:${dir}`;
    taken.add(id);
    return { ...candidate, id };
  });
}

function readAll(candidates: Named[]): FoundRun[] {
  return candidates
    .flatMap(({ read, ...candidate }) => {
      const reading = read();
      return reading ? { ...candidate, ...reading } : [];
    })
    .sort((a, b) => b.updatedAt - a.updatedAt);
}

function mayBeLive({ outcome, elsewhere, updatedAt }: FoundRun): boolean {
  return !outcome && !elsewhere && Date.now() - updatedAt < LIVE_FOR_MS;
}

/** Called on every file change, so it reads only the runs with the newest modification times. */
function liveAmong(candidates: Named[]): FoundRun | undefined {
  const touchedAt = ({ dir, activityFiles }: Named): number =>
    Math.max(...['', ...activityFiles].map((name) => infoOf(join(dir, name))?.changedAt ?? 0));
  const newest = candidates
    .filter(({ elsewhere }) => !elsewhere)
    .map((candidate) => ({ candidate, at: touchedAt(candidate) }))
    .sort((a, b) => b.at - a.at)
    .slice(0, MOST_READ_FOR_LIVE);
  return readAll(newest.map(({ candidate }) => candidate)).find(mayBeLive);
}
