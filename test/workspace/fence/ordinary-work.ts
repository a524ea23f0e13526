// Runs everyday development commands inside the fence, as a user who is not root, and counts those that it stops.
// It installs real packages, so it needs the npm registry. Run it with: npm run test:fence
import { execFileSync, spawnSync } from 'node:child_process';
import { chownSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { probeFence } from '../../../src/workspace/fence/probe.ts';
import { findOnPath } from '../../../src/workspace/fence/programs.ts';
import { runCommand } from '../../../src/workspace/run-command.ts';

const MOST_STOPPED = 2;
const USER_ID = 54321;

const PACKAGES =
  'vitest@3 @vitest/coverage-v8@3 vite@6 jest@29 typescript@5 tsup@8 eslint@9 prettier@3 husky@9 lint-staged@15 pnpm@10';
const SSH = 'ssh -i ~/.ssh/id -o UserKnownHostsFile=~/.ssh/known_hosts -o StrictHostKeyChecking=accept-new';
const SSHD =
  '/usr/sbin/sshd -i -f /dev/null -h $HOME/.ssh/id -o StrictModes=no -o AuthorizedKeysFile=$HOME/.ssh/id.pub';

const FILES = {
  'Documents/tax.txt': 'mine',
  '.gitconfig': '[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
  '.oldtool/state': '',
  '.ssh/known_hosts': '',
  'code/other/work.txt': 'mine',
  'code/app/.gitignore': 'node_modules\ndist\ncoverage\ntarget\nbuild\n.venv\n*.db\n.eslintcache\n',
  'code/app/package.json': '{"name": "app", "lint-staged": {"*.js": "prettier --write"}}',
  'code/app/index.html': 'hello',
  'code/app/eslint.config.js': 'module.exports = [];',
  'code/app/src/add.ts': 'export const add = (a: number, b: number) => a + b;\n',
  'code/app/src/add.spec.ts': `import { expect, test } from 'vitest';\nimport { add } from './add';\ntest('adds', () => expect(add(1, 2)).toMatchSnapshot());`,
  'code/app/src/one.test.js': "test('one', () => expect(1).toBe(1));",
  'code/app/web/package.json': '{"name": "web"}',
  'code/app/test_db.py':
    "import sqlite3\ndef test_db():\n    sqlite3.connect('dev.db').execute('create table if not exists t(a)')\n",
  'code/app/go/go.mod': 'module example\n',
  'code/app/go/a_test.go': 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n',
  'code/app/rust/Cargo.toml': '[package]\nname = "a"\nversion = "0.1.0"\n',
  'code/app/rust/src/lib.rs': '#[test]\nfn a() {}\n',
  'code/app/c/a.c': 'int main(void) { return 0; }\n',
  'code/app/c/CMakeLists.txt': 'cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_executable(a a.c)\n',
  'code/app/A.java': 'class A {}\n',
};

/** A name, the program that it needs, and the command. */
const WORK = [
  ['git init and commit', 'git', 'git init -q && git add -A && git commit -qm Start'],
  ['npm add', 'npm', `npm install --no-audit --no-fund -D ${PACKAGES}`],
  ['npm install', 'npm', 'npm install --no-audit --no-fund'],
  ['pnpm add', 'npm', 'cd web && npx pnpm add ms@2'],
  ['pnpm install', 'npm', 'cd web && rm -r node_modules && npx pnpm install && test -d ~/.local/share/pnpm/store'],
  ['vitest with coverage and snapshots', 'npm', 'npx vitest run add.spec --coverage --update'],
  [
    'a Vite dev server, seen from the next command',
    'npm',
    `node -e "require('child_process').spawn('node', ['node_modules/vite/bin/vite.js'], { detached: true, stdio: ['ignore', require('fs').openSync('vite.log', 'w'), 'ignore'] }).on('spawn', function () { require('fs').writeFileSync('vite.pid', '' + this.pid); }).unref()"`,
  ],
  [
    'a request to that server',
    'npm',
    `trap 'kill $(cat vite.pid)' EXIT; until grep -q http: vite.log; do sleep 0.1; done; node -e "fetch(process.argv[1]).then((r) => r.text()).then(console.log)" $(grep -o 'http://[^ ]*' vite.log) | grep hello`,
  ],
  ['jest', 'npm', 'npx jest one.test'],
  ['tsc', 'npm', 'npx tsc --outDir dist --skipLibCheck --types node --target es2022 --module nodenext src/add.ts'],
  ['tsup', 'npm', 'npx tsup src/add.ts --clean'],
  ['eslint --cache, twice', 'npm', 'npx eslint --cache src/one.test.js && npx eslint --cache src/one.test.js'],
  ['prettier', 'npm', 'npx prettier --write src'],
  [
    'husky and lint-staged',
    'npm',
    'npx husky init && echo npx lint-staged > .husky/pre-commit && echo "f( 1 )" > b.js && git add -A && git commit -qm Hooks && grep "f(1)" b.js',
  ],
  ['pytest, writing an ignored SQLite file twice', 'pytest', 'pytest -q test_db.py && pytest -q test_db.py'],
  ['a new venv', 'python3', 'python3 -m venv .venv && .venv/bin/pip --version'],
  ['go', 'go', 'cd go && go test ./...'],
  ['cargo', 'cargo', 'cd rust && cargo test'],
  ['make', 'make', 'cd c && make a && ./a'],
  ['cmake', 'cmake', 'cmake -S c -B build && cmake --build build'],
  ['javac', 'javac', 'javac -d build A.java'],
  ['git stash', 'git', 'echo more >> index.html && git stash -q && git stash pop -q'],
  ['git merge', 'git', 'git switch -qc side && git commit -nqam Side && git switch -q main && git merge -q side'],
  ['git gc', 'git', 'git gc -q'],
  ['git worktree add', 'git', 'git worktree add -q ../app-side side'],
  ['work in that worktree, and remove it', 'git', 'echo > ../app-side/new && git worktree remove --force ../app-side'],
  [
    'git push over ssh',
    'ssh',
    `git init -q --bare $TMPDIR/origin && GIT_SSH_COMMAND="${SSH} -o 'ProxyCommand=${SSHD}'" git push -q localhost:$TMPDIR/origin main`,
  ],
  ['sed -i', 'sed', 'sed -i s/hello/hi/ index.html'],
  ['an atomic save', 'sh', 'echo new > index.html.tmp && mv index.html.tmp index.html'],
  ['a rename from the temp folder', 'node', `echo > $TMPDIR/x && node -e "fs.renameSync('$TMPDIR/x', 'x')"`],
  ['a tool makes its own folder in HOME', 'sh', 'mkdir -p ~/.newtool && echo 1 > ~/.newtool/state'],
  ['it uses that folder again', 'sh', 'echo 2 > ~/.newtool/state'],
  ['an unlisted tool reuses a folder from before the run', 'sh', 'echo 1 > ~/.oldtool/state'],
];

const [givenDir] = process.argv.slice(2);
if (givenDir) {
  process.setgroups([]);
  process.setgid(USER_ID);
  process.setuid(USER_ID);
  await tryWork(givenDir);
} else if (probeFence('auto', process.env).status.state !== 'on') {
  console.log('Skipped: this machine has no fence.');
} else {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-work-')));
  try {
    if (process.getuid() === 0) asNewUser(dir);
    else await tryWork(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Runs this file again, in a private view of the disk that has one more user, and an ssh setting that root owns. */
function asNewUser(dir) {
  write(dir, { passwd: `test:x:${USER_ID}:${USER_ID}::${dir}/home:/bin/sh\n`, 'ssh/10.conf': 'Compression yes\n' });
  chownSync(dir, USER_ID, USER_ID);
  const binds = [
    '--ro-bind',
    join(dir, 'passwd'),
    '/etc/passwd',
    '--ro-bind',
    join(dir, 'ssh'),
    '/etc/ssh/ssh_config.d',
  ];
  const self = [process.execPath, ...process.execArgv, import.meta.filename, dir];
  process.exitCode = spawnSync('bwrap', ['--dev-bind', '/', '/', ...binds, ...self], { stdio: 'inherit' }).status ?? 1;
}

async function tryWork(dir) {
  const [home, temp] = [join(dir, 'home'), join(dir, 'tmp')];
  const root = join(home, 'code/app');
  const network = Object.entries(process.env).filter(([name]) =>
    /_proxy$|^NODE_EXTRA_CA|^npm_config_registry$/i.test(name),
  );
  const env = { ...Object.fromEntries(network), PATH: process.env.PATH, HOME: home, TMPDIR: temp, NO_COLOR: '1' };
  write(home, FILES);
  mkdirSync(temp);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(home, '.ssh/id')]);
  const support = probeFence('required', env);
  const fence = { support, root, env, made: new Set() };
  const counts = { passed: 0, stopped: 0, failed: 0, 'not installed': 0 };
  for (const [name, program, script] of WORK) {
    const options = { cwd: root, env, fence, logPath: join(dir, 'log'), timeoutMs: 600_000 };
    const result = findOnPath(program, env) && (await runCommand(['sh', '-c', script], options));
    const failure = result?.tail.includes("steplamp's fence") ? 'stopped' : 'failed';
    const kind = result ? (result.outcome === 'passed' ? 'passed' : failure) : 'not installed';
    counts[kind]++;
    console.log(`${kind.padEnd(14)}${name}${kind === failure ? `\n${result.tail}` : ''}`);
  }
  console.log(`As user ${process.getuid()}, with ${support.status.detail}:`, counts);
  process.exitCode = counts.failed > 0 || counts.stopped > MOST_STOPPED ? 1 : 0;
}

function write(dir, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
}
