import { resolve } from 'node:path';
import type { PolicyResult } from '../../engine/evidence.ts';
import type { Manifest } from '../../engine/manifest.ts';
import { cleanPath, literalPrefix } from '../../engine/paths.ts';
import { compileScope } from '../../engine/scope.ts';
import { readProjectText, realPathOf } from '../disk.ts';
import { citationFault, readCitation } from './citations.ts';
import { mentions, sectionsOf, wordsOf } from './prose.ts';
import { judged, skipped } from './result.ts';

const PLAN_FILES = [
  '.agent-workflows/PROJECT_CONTROL_PLANE.md',
  '.agent-workflows/ACTIVE_WORK_QUEUE.md',
  'docs/RELEASE_PLAN.md',
  'docs/PROJECT_CONTROL_PLANE.md',
];
const SHORTEST_OVERRIDE = 60;
const ACTIVE = /\b(?:active|current)[ -](?:target|priority|milestone|rung|focus|work)\b/i;

/** Checks a manifest against the project before any work is spent on it. */
export async function runPreflight({ root, manifest }: { root: string; manifest: Manifest }): Promise<PolicyResult[]> {
  return [manifestPaths(root, manifest), activeTarget(root, manifest)];
}

function manifestPaths(root: string, manifest: Manifest): PolicyResult {
  const exists = (path: string): boolean => realPathOf(resolve(root, path)) !== undefined;
  const scope = compileScope(manifest, [], exists);
  const outputs = manifest.expected_outputs.filter((output) => /^[^\s:]+\/[^\s:]*\.\w+$/.test(output)).map(cleanPath);
  const faults = [
    ...manifest.target_repos
      .filter(({ path }) => !exists(path))
      .map(({ path }) => `target_repos: ${path} does not exist`),
    ...outputs
      .filter((path) => !exists(path) && scope.standingOf(path) !== 'allowed')
      .map((path) => `expected_outputs: ${path} does not exist, and allowed_paths does not let it be written`),
  ];
  const source = readCitation(manifest.authorizing_source ?? '');
  // A link, or words such as "the user's request", cannot be looked up here.
  const isFileName = source.line > 0 ? !/[;,`]|\b(?:see|and) /i.test(source.path) : /^[^\s:]+\.\w+$/.test(source.path);
  if (isFileName) {
    const fault = !source.path.includes('://') && citationFault(source, readProjectText(resolve(root, source.path)));
    if (fault) faults.push(`authorizing_source: ${fault}`);
  }
  const notes = scope.allowed.filter((entry) => !exists(literalPrefix(entry))).map((entry) => `${entry} is new`);
  return judged('manifest_paths', faults, notes);
}

function activeTarget(
  root: string,
  { advances_target: target, override_active_target: override = '' }: Manifest,
): PolicyResult {
  const name = 'active_target';
  if (override.trim().length >= SHORTEST_OVERRIDE) return judged(name, [], [`Overridden: ${override}`]);
  if (!target) return skipped(name, 'The manifest names no advances_target.');
  const file = PLAN_FILES.find((path) => readProjectText(resolve(root, path)) !== undefined);
  if (!file) return skipped(name, 'The project has no release plan or control plane.');

  const plan = readProjectText(resolve(root, file)) ?? '';
  const labelled = plan.split('\n').flatMap((line) => {
    const [label = '', ...value] = line.split(':');
    return ACTIVE.test(label) && wordsOf(value.join(':')) ? [value.join(':')] : [];
  });
  const sections = sectionsOf(
    plan,
    (heading) => ACTIVE.test(heading) || /^(?:active|now)$|\((?:active|current)\)/i.test(heading.trim()),
  );
  const active = [...labelled, ...sections].join('\n') || plan;
  // A manifest may also add detail to the target as the plan words it.
  const titles = active
    .split('\n')
    .filter((line) => !/^#/.test(line))
    .map((line) => wordsOf(line.replace(/^\W*\d+\.\s/, '')));
  if (mentions(active, target) || titles.some((title) => title.includes(' ') && mentions(target, title)))
    return judged(name, []);
  return judged(name, [
    `PRIORITY_DRIFT: "${target}" is not the active target in ${file}.`,
    `Name that one, or say why not in override_active_target (${SHORTEST_OVERRIDE} characters or more).`,
  ]);
}
