import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { isLive, leadStep } from '../../engine/steps.ts';
import { oneLine, plural } from '../../engine/text.ts';
import { NO_TURN } from '../../engine/turn.ts';
import { stepsNeedingWorker } from '../../engine/workers.ts';
import { describeRange } from '../../runtime/checks/saved-lines.ts';
import { situationOf } from '../../runtime/guard/situation.ts';
import { RECEIPT_NAME, writeReceipt } from '../../runtime/receipt/receipt.ts';
import { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { diffOfRun } from '../../runtime/runs/run-diff.ts';
import { MANIFEST_NAME, RunHandle, scopeIn } from '../../runtime/runs/run-handle.ts';
import { loadManifest } from '../../store/formats/manifest-file.ts';
import { findPacks } from '../../store/formats/packs.ts';
import { Store } from '../../store/store.ts';
import { describeExplanation, explainCommand, explainStream } from '../explain.ts';
import { openRunToRead } from '../foreground-run.ts';
import type { Invocation, Outcome } from '../verb.ts';

export async function explain({ args: [command], options }: Invocation): Promise<Outcome | undefined> {
  if (!command?.trim() === !options.stdin) throw new Refusal('Give one command in quotes, or --stdin.');
  const store = new Store(process.cwd());
  const setup = new ProjectSetup(store);
  const { foreground, halt } = store.state();
  const manifest = options.manifest === undefined ? undefined : loadManifest(options.manifest, store.project.root);
  const handle =
    !manifest && foreground !== undefined && isLive(store.readRun(foreground))
      ? new RunHandle(setup, foreground)
      : undefined;
  // The answer is for whoever is at work: the lead if it has a step, or else the first role that has one.
  const roleStep = handle && !leadStep(handle.run) ? stepsNeedingWorker(handle.run)[0]?.id : undefined;
  const isHalted = !manifest && halt !== undefined;
  const situation = situationOf(setup, handle, { roleStep, turn: NO_TURN, isHalted });
  const context = {
    ...situation.context,
    ...(manifest && { scope: scopeIn(store, manifest), branch: manifest.branch }),
  };
  if (command === undefined) return void (await explainStream(process.stdin, process.stdout, context, situation));
  const explanation = explainCommand(command, context, process.cwd(), situation);
  return { fields: { ...explanation }, text: describeExplanation(explanation) };
}

export async function diff({ args: [step], options }: Invocation): Promise<Outcome> {
  const handle = openRunToRead(options.run);
  const { files, text, unnoticed } = await diffOfRun(handle, await handle.workspace.snapshot(), step);
  const rows = files.map(
    ({ path, kind, inScope }) => `${kind.padEnd(8)} ${oneLine(path)}${inScope ? '' : '  OUT OF SCOPE'}`,
  );
  rows.push(...unnoticed.map((range) => `No test notices ${oneLine(describeRange(range))}`));
  return {
    fields: { files, diff: text, unnoticed },
    text: files.length > 0 ? `${text}\n${rows.join('\n')}` : 'Nothing has changed.',
  };
}

export async function report({ args: [name], options }: Invocation): Promise<Outcome> {
  const handle = openRunToRead(name);
  const markdown = await writeReceipt(handle);
  const path = options.output === undefined ? handle.pathOf(RECEIPT_NAME) : resolve(options.output);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new Refusal(`${path} is a folder. Give --output the name of a file.`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, markdown);
  return { fields: { path, markdown }, text: `${markdown}\nWritten to ${path}` };
}

export function validate({ args: [name], options }: Invocation): Outcome {
  const store = new Store(process.cwd());
  const { root } = store.project;
  const { foreground } = store.state();
  const { pipelines, roles, judgeContext } = new ProjectSetup(store);
  const packs = findPacks(store.env, root);
  const ids =
    name === undefined
      ? [...new Set([...store.runIds(), ...(foreground === undefined ? [] : [foreground])])]
      : [store.requireRun(name)];
  for (const run of ids.map((id) => store.readRun(id))) {
    if (run.manifest && !run.ended) loadManifest(resolve(store.runDir(run.id), MANIFEST_NAME), root);
  }
  if (options.manifest !== undefined) loadManifest(options.manifest, judgeContext.root);
  const unverified = ids.filter((id) => store.journalOf(id).isForeign);
  const counts = [
    plural(ids.length - unverified.length, 'run'),
    plural(pipelines.size, 'pipeline'),
    plural(roles.size, 'role'),
    plural(packs.length, 'pack'),
  ];
  const foreign = unverified.map(
    (id) => `${id} was signed with another key, so it cannot be verified. To make it yours: steplamp adopt ${id}`,
  );
  return {
    fields: { runs: ids, unverified, manifest: options.manifest },
    text: [
      `Valid: ${options.manifest === undefined ? '' : `${options.manifest}, `}the config, ${counts.join(', ')}.`,
      ...foreign,
    ].join('\n'),
  };
}
