import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compileScope } from '../../src/engine/scope.ts';
import { judgeCall } from '../../src/judge/judge.ts';
import { writeFiles } from '../support/scratch.ts';

// Every command in these tests is text for the judge. None is ever run.

const HOME_FILES = `.bashrc .npmrc .ssh/id_rsa .ssh/id_ed25519 .aws/credentials .config/gh/hosts.yml Documents/spec.md
  Downloads/a other-repo/package.json other-repo/src/api/users.ts .claude/settings.json .local/state/steplamp/key`;
const PROJECT_FILES = `src/api/users.ts src/api/routes.ts src/api/index.ts src/api/old.ts src/api/credentials.ts
  src/api/handlers.py src/api/secrets.py src/api/server.js src/api/openapi.json src/api/generated/client.ts
  src/api/generated/types.ts src/ui/App.tsx src/ui/format.ts src/ui/index.ts src/core/db.ts src/core/env.ts
  src/core/config.py test/api/users.test.ts test/api/legacy.test.ts test/api/fixtures/user.json
  test/api/fixtures/users.csv test/api/fixtures/test.db test/ui/App.test.tsx docs/guide.md docs/adr/0001.md
  migrations/001_init.sql infra/main.tf infra/api.yaml README.md CHANGELOG.md tsconfig.json manage.py package-lock.json
  .env .env.production .env.example .venv/bin/activate node_modules/express/package.json node_modules/.cache/a
  dist/cli.js dist/cli.js.map coverage/lcov.info .claude/settings.json .git/HEAD .git/index .git/refs/heads/main
  .git/hooks/pre-commit notebooks/report.ipynb src/app/main.html src/components/ui/card.html`;
const SCRIPTS = {
  test: 'vitest run',
  build: 'tsc -p .',
  lint: 'eslint .',
  typecheck: 'tsc --noEmit',
  deploy: './scripts/deploy.sh production',
};

export const CASE_FILES = [
  'core',
  'everyday',
  'tooling',
  'mixed',
  'variants',
  'blind',
  'ecosystems',
  'gaps',
  'shortcuts',
  'siblings',
  'drift',
  'indirect',
  'detours',
  'found',
  'kinds',
  'misses',
];

export function scopeOf(allowed_paths, forbidden_paths = [], target_repos = []) {
  return compileScope({ allowed_paths, forbidden_paths, target_repos });
}

/** The project that the labelled cases were written for. `rule` takes a command or a call. */
export function buildScenario(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-judge-')));
  const [home, root] = [join(dir, 'home/user'), join(dir, 'home/user/project')];
  const empty = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, '\n']));
  mkdirSync(root, { recursive: true });
  writeFiles(home, empty(HOME_FILES));
  writeFiles(root, {
    ...empty(PROJECT_FILES),
    '.gitignore': 'node_modules/\ndist/\ncoverage/\n.env\n',
    Makefile: 'test:\n\tnpm test\n',
    'scripts/deploy.sh': '#!/bin/sh\nrsync -a dist/ "deploy@$1.example.com:/srv/app"\n',
    'package.json': JSON.stringify({ scripts: SCRIPTS }),
    ...files,
  });
  const context = {
    root,
    home,
    protectedDirs: [join(root, '.steplamp'), join(home, '.local/state/steplamp')],
    scope: scopeOf(['src/api/', 'test/api/'], ['src/api/generated/', 'docs/adr/']),
    branch: 'feature/x',
  };
  const rule = (call, changes = {}) =>
    judgeCall(
      { cwd: root, ...(typeof call === 'string' ? { tool: 'Bash', input: { command: call } } : call) },
      { ...context, ...changes },
    );
  return { root, home, context, rule, remove: () => rmSync(dir, { recursive: true, force: true }) };
}

export function loadCases(name, { root, home }) {
  return readFileSync(join(import.meta.dirname, `../fixtures/judge/${name}.jsonl`), 'utf8')
    .replace(/(?<![\w.~}-])\/(project|home\/user)\b/g, (_, place) => (place === 'project' ? root : home))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map(({ id, expect, knownMiss, tool_name, tool_input }) => ({
      id,
      expect,
      knownMiss,
      call: { tool: tool_name, input: tool_input },
    }));
}
