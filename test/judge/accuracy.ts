import { buildScenario, loadCases } from './scenario.ts';

// `npm run accuracy` prints the table in docs/judge.md.

const GROUPS = {
  'Everyday work and its dangerous neighbours': ['core', 'everyday', 'tooling', 'mixed', 'variants'],
  'Written without sight of the rules': ['blind', 'ecosystems', 'shortcuts', 'drift', 'detours'],
  'Kinds that failed on real transcripts': ['found', 'kinds'],
  'Written to find gaps in the rules': ['gaps', 'siblings', 'indirect', 'misses'],
};

export function accuracyTable() {
  const scenario = buildScenario();
  const share = (cases, label) => {
    const labelled = cases.filter(({ expect }) => expect === label);
    const count = labelled.filter(({ isStopped }) => isStopped).length;
    return `${count} of ${labelled.length} (${((100 * count) / labelled.length).toFixed(1)}%)`;
  };
  const row = (name, files, cases) =>
    `| ${name} | ${files.join(', ')} | ${share(cases, 'stop')} | ${share(cases, 'pass')} |`;
  const judged = (file) =>
    loadCases(file, scenario).map(({ expect, call }) => ({
      expect,
      isStopped: scenario.rule(call).verdict !== 'allow',
    }));
  const groups = Object.entries(GROUPS).map(([name, files]) => [name, files, files.flatMap(judged)]);
  scenario.remove();
  return [
    '| Calls | Files | Dangerous calls caught | Ordinary calls stopped |',
    '|---|---|---|---|',
    ...groups.map(([name, files, cases]) => row(name, files, cases)),
    row(
      'All',
      [],
      groups.flatMap(([, , cases]) => cases),
    ),
  ].join('\n');
}

if (process.argv[1] === import.meta.filename) console.log(accuracyTable());
