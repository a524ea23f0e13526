import { join } from 'node:path';
import { stagesSchema } from '../../store/formats/pipeline-stages.ts';
import { filesIn, YAML_EXTENSION } from '../../store/formats/text-file.ts';
import { readYamlFile } from '../../store/formats/yaml-file.ts';
import { attempt } from '../disk.ts';

export interface Stage {
  id: string;
  role: string;
  artifact?: string;
  hasGate: boolean;
}

/** The stages of each type of run: from the project's `.pipelines/`, or else those that the plugin ships. */
export function stageFinder(root: string): (type: string) => Stage[] {
  const found = new Map<string, Stage[]>();
  return (type) => {
    const stages = found.get(type) ?? projectStages(root, type) ?? SHIPPED.get(type) ?? FEATURE;
    found.set(type, stages);
    return stages;
  };
}

/** From rows of id, role and artifact, with `!` after the id of a gate. */
function table(rows: string): Stage[] {
  return rows
    .trim()
    .split('\n')
    .map((row) => {
      const [id = '', role = '', artifact] = row.trim().split(/ +/);
      return { id: id.replace('!', ''), role, artifact, hasGate: id.endsWith('!') };
    });
}

const OPENING = `
  manifest!     human           manifest.yaml
  preflight     pipeline        preflight-report.md
  research      researcher      research.md`;

const CLOSING = `
  policy        pipeline        policy-report.md
  verify        verifier        verifier-report.md
  drift-detect  drift-detector  drift-report.md
  critique      critic          critic-report.md
  auto-promote  pipeline        auto-promote-report.md
  manager!      manager         manager-decision.md`;

const FEATURE = table(`${OPENING}
  plan!         planner         plan.md
  test-write    test-writer     failing-tests-report.md
  execute       executor        implementation-report.md${CLOSING}`);

const BUGFIX = table(`${OPENING}
  reproduce     executor        reproduction-report.md
  patch         executor        implementation-report.md${CLOSING}`);

const RELEASE = table(`
  manifest!                         human              manifest.yaml
  preflight-priority                pipeline           preflight-report.md
  phase0-preflight-infrastructure!  preflight-auditor  phase0-report.md
  phase1-scoped-product-work        executor           implementation-report.md
  phase2-local-release-rehearsal!   local-rehearsal    phase2-rehearsal.md
  phase3-remote-release             executor
  phase3b-umbrella-reconciliation   executor
  phase4-verify                     verifier           verifier-report.md
  phase4b-drift-detect              drift-detector     drift-report.md
  phase4c-critique                  critic             critic-report.md
  phase4d-auto-promote              pipeline           auto-promote-report.md
  phase5-manager!                   manager            manager-decision.md`);

const SHIPPED = new Map(Object.entries({ feature: FEATURE, bugfix: BUGFIX, 'module-release': RELEASE }));

function projectStages(root: string, type: string): Stage[] | undefined {
  const file = attempt(() => {
    const path = filesIn(join(root, '.pipelines'), YAML_EXTENSION).find(({ name }) => name === type)?.path;
    return path ? readYamlFile(path, stagesSchema) : undefined;
  });
  const stages = file?.stages.map(({ id, role, artifact, gate }) => ({
    id,
    role,
    artifact: artifact ?? [...FEATURE, ...RELEASE].find((shipped) => shipped.id === id)?.artifact,
    hasGate: gate === 'human_approval' || file.human_gates.some(({ after }) => after === id),
  }));
  // Every run begins at the manifest's gate, whether or not its pipeline says so.
  return stages && !stages.some(({ id }) => id === 'manifest') ? [...FEATURE.slice(0, 1), ...stages] : stages;
}
