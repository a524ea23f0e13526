import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, join } from 'node:path';
import * as z from 'zod';
import { shellQuote } from '../engine/text.ts';
import { isAbandoned, namesIn } from '../store/files.ts';
import { PACKAGE_ROOT } from '../store/package-root.ts';
import { MOST_RESULT_BYTES, type RunnerOutput, Unreadable } from './runner-output.ts';
import { scratchFolder } from './scratch.ts';

// A probe is a small hook that a runner loads through the environment, so it works behind any script and the project's
// files stay as they are. Each runner's process writes its results into a folder made for this one command.

export interface Probes {
  /** The given environment, with what makes runners load the probes. */
  env: NodeJS.ProcessEnv;
  read(): RunnerOutput[];
  remove(): void;
}

/** What the probes do differently in a copy of the project. */
export interface CopyPlan {
  /** The project's real folder, and its copy. */
  original: string;
  copy: string;
  /** Absolute paths of test files that need not run. */
  skip: string[];
}

export const PROBE_SOURCES = join(PACKAGE_ROOT, 'src/evidence/probes');

/** A script may set NODE_OPTIONS or PYTHONPATH for itself. A shim on PATH then puts our entry back. */
const SHIMS = {
  node: ['node'],
  python: ['pytest', 'python', 'python3', 'uv', 'poetry', 'coverage'],
  go: ['go'],
  cargo: ['cargo'],
};

const outputSchema = z.object({
  runner: z.string(),
  finished: z.boolean(),
  error: z.string().optional(),
  modules: z.record(z.string(), z.string()).optional(),
  tests: z.array(
    z.object({
      file: z.string(),
      names: z.array(z.string()),
      status: z.enum(['passed', 'failed', 'skipped']),
      isSuite: z.boolean().optional(),
    }),
  ),
});

export function installProbes(env: NodeJS.ProcessEnv, plan?: CopyPlan): Probes {
  const parent = scratchFolder('probes');
  removeLeftovers(parent);
  const dir = mkdtempSync(join(parent, `${process.pid}-`));
  for (const name of ['bin', 'results', 'python/steplamp_probe-1.dist-info'])
    mkdirSync(join(dir, name), { recursive: true });
  if (plan) writeFileSync(join(dir, 'plan.json'), JSON.stringify(plan));

  const preload = join(dir, 'node.cjs');
  writeFileSync(preload, `require(${JSON.stringify(join(PROBE_SOURCES, 'node.cjs'))}).install(__dirname);\n`);
  const nodeOption = `--require=${JSON.stringify(preload)}`;
  const pythonPath = installPythonProbes(join(dir, 'python'));
  const wrap = (name: string): string =>
    `exec ${[process.execPath, join(PROBE_SOURCES, `${name}.cjs`), dir].map(shellQuote).join(' ')} "$real" "$@"`;
  const actions: Record<string, string> = {
    // Under Node's permission model the preload could not be read, and the program would not start.
    node: `ours=${shellQuote(nodeOption)}
case "$NODE_OPTIONS" in *"$ours"*) NODE_OPTIONS="\${NODE_OPTIONS%%"$ours"*}\${NODE_OPTIONS#*"$ours"}" ;; esac
case " $* $NODE_OPTIONS " in *" --permission "* | *" --experimental-permission "*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $ours" ;; esac`,
    python: `ours=${shellQuote(pythonPath)}\ncase "$PYTHONPATH" in *"$ours"*) ;; *) export PYTHONPATH="$ours\${PYTHONPATH:+:$PYTHONPATH}" ;; esac`,
    go: `[ "$1" = test ] && ${wrap('go')}`,
    cargo: `case "$1 $2" in "test "* | "t "* | [+-]*" test") ${wrap('cargo')} ;; esac`,
  };
  const folders = env.PATH?.split(delimiter) ?? [];
  for (const [kind, programs] of Object.entries(SHIMS))
    for (const program of programs.filter((name) => folders.some((folder) => existsSync(join(folder, name)))))
      writeFileSync(join(dir, 'bin', program), shim(join(dir, 'bin'), program, actions[kind] ?? ''), { mode: 0o700 });

  return {
    env: {
      ...env,
      ...(env.PATH && { PATH: `${join(dir, 'bin')}${delimiter}${env.PATH}` }),
      NODE_OPTIONS: [env.NODE_OPTIONS, nodeOption].filter(Boolean).join(' '),
      PYTHONPATH: [pythonPath, env.PYTHONPATH].filter(Boolean).join(delimiter),
      ...installRubyProbe(dir, env),
    },
    read: () => readOutputs(join(dir, 'results')),
    remove: () => rmSync(dir, { recursive: true, force: true }),
  };
}

/** As an installed plugin, and not in PYTEST_PLUGINS, where pytest would refuse to start if it could not import it. */
function installPythonProbes(dir: string): string {
  for (const name of namesIn(PROBE_SOURCES).filter((each) => each.endsWith('.py')))
    copyFileSync(join(PROBE_SOURCES, name), join(dir, name));
  const about = join(dir, 'steplamp_probe-1.dist-info');
  writeFileSync(join(about, 'METADATA'), 'Metadata-Version: 2.1\nName: steplamp-probe\nVersion: 1\n');
  writeFileSync(join(about, 'entry_points.txt'), '[pytest11]\nsteplamp_probe = steplamp_probe\n');
  return dir;
}

function installRubyProbe(dir: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // RUBYOPT cannot hold a path with a space.
  if (/\s/.test(dir)) return {};
  const probe = join(dir, 'steplamp_ruby.rb');
  copyFileSync(join(PROBE_SOURCES, 'steplamp_ruby.rb'), probe);
  // Spring's server would outlive this folder, and then fail to start Ruby.
  return { RUBYOPT: [env.RUBYOPT, `-r${probe}`].filter(Boolean).join(' '), DISABLE_SPRING: '1' };
}

/** Finds the real program after our folder on PATH. One before it could be another shim that called this one. */
function shim(bin: string, program: string, action: string): string {
  return `#!/bin/sh
bin=${shellQuote(bin)} real= rest=":$PATH:"
rest=\${rest##*":$bin:"}
while [ -n "$rest" ] && [ -z "$real" ]; do
  real="\${rest%%:*}/${program}" rest=\${rest#*:}
  [ -f "$real" ] && [ -x "$real" ] || real=
done
[ -n "$real" ] || { echo "${program}: not found" >&2; exit 127; }
${action}
exec "$real" "$@"
`;
}

function readOutputs(dir: string): RunnerOutput[] {
  // Each name starts with the time, so tests of the same name are numbered in the order of their runs.
  const paths = namesIn(dir)
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => join(dir, name));
  if (paths.reduce((bytes, path) => bytes + statSync(path).size, 0) > MOST_RESULT_BYTES)
    throw new Unreadable(`the results take more than ${MOST_RESULT_BYTES / 2 ** 20} MB`);
  return paths.map((path) => {
    const { data } = outputSchema.safeParse(JSON.parse(readFileSync(path, 'utf8')));
    if (!data || data.error) throw new Unreadable(data?.error ?? "a runner's results are damaged");
    return data;
  });
}

/**
 * Removes the probe folders that a killed steplamp left. Age decides, since a live one in a container has no visible
 * pid.
 */
function removeLeftovers(parent: string): void {
  for (const name of namesIn(parent))
    if (isAbandoned(join(parent, name))) rmSync(join(parent, name), { recursive: true, force: true });
}
