import { formatCommand } from '../engine/argv.ts';
import type { OtherTreeJob } from './approved-tests.ts';
import { CouldNotTell, failingInCopy, isWorse, orUnknown, requireEnded, type Unknown } from './control.ts';
import { openCopy } from './copy.ts';
import { idsOf, statusesIn, testsOf } from './report.ts';

export type WithoutFiles = { kind: 'measured'; failing: string[] } | Unknown;

/** Runs the command on `to` without some files, as a clone would that lacks them. Gives the tests that then do not pass. */
export function runWithout(
  job: Omit<OtherTreeJob, 'from' | 'before'> & { paths: readonly string[] },
): Promise<WithoutFiles> {
  const { workspace, argv, to, now, options, paths } = job;
  return orUnknown(async (): Promise<WithoutFiles> => {
    const run = openCopy({ workspace, tree: to }, options);
    const without = requireEnded(await run(argv, new Map(paths.map((path) => [path, undefined]))));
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
