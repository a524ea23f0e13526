import { formatCommand } from '../engine/argv.ts';
import type { Argv } from '../engine/manifest.ts';
import type { OtherTreeJob } from './approved-tests.ts';
import { CouldNotTell, failingInCopy, isWorse, orUnknown, requireEnded, type Unknown } from './control.ts';
import { type CopyOptions, type Overlay, openCopy } from './copy.ts';
import { idsOf, statusesIn, testsOf } from './report.ts';

export type WithoutFiles = { kind: 'measured'; failing: string[] } | Unknown;

/** How someone else's clone differs from the project as it is here. */
export interface Clone {
  overlay: Overlay;
  variables?: CopyOptions['env'];
  /** Words to put before the command. */
  prefix?: Argv;
}

export function lacking(paths: readonly string[]): Overlay {
  return new Map(paths.map((path) => [path, undefined]));
}

/** Runs the command on `to` as it would run in such a clone. Gives the tests that then do not pass. */
export function runWithout(
  { workspace, argv, to, now, options }: Omit<OtherTreeJob, 'from' | 'before'>,
  { overlay, variables, prefix = [] }: Clone,
): Promise<WithoutFiles> {
  return orUnknown(async (): Promise<WithoutFiles> => {
    const run = openCopy({ workspace, tree: to }, options);
    const without = requireEnded(await run([...prefix, ...argv], overlay, { env: { ...options.env, ...variables } }));
    const statuses = statusesIn(without.report);
    const suspects = testsOf(now).filter(({ id, status }) => status === 'passed' && statuses.get(id) !== 'passed');
    if (suspects.length === 0 && without.outcome === 'passed') return { kind: 'measured', failing: [] };

    const control = await run(argv, new Map());
    if (now.kind !== 'read' && control.outcome !== 'passed')
      throw new CouldNotTell('the tests do not pass in a copy of the project');
    const unfit = new Set(now.kind === 'read' ? failingInCopy(control, now, []) : []);
    const failing = idsOf(suspects.filter((test) => !unfit.has(test)));
    if (isWorse(without, control))
      return { kind: 'measured', failing: failing.length > 0 ? failing : [formatCommand(argv)] };
    if (unfit.size > 0) throw new CouldNotTell('some tests do not pass even in an unchanged copy of the project');
    return { kind: 'measured', failing: [] };
  });
}
