import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scopeLockSchema } from '../../src/store/formats/scope-lock.ts';
import { findingEvidence } from '../../src/workspace/policy/findings.ts';
import { runPolicy } from '../../src/workspace/policy/policy.ts';
import { runPreflight } from '../../src/workspace/policy/preflight.ts';
import { git, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { manifestOf, watch } from './support.ts';

const FILES = {
  'README.md': 'one\ntwo\n',
  'src/auth/a.py': '# TODO: from before\n',
  'src/auth/keys/k.py': '',
  'src/billing/b.py': 'b\n',
  'scripts/policy/check_allowed_paths.py': 'check()',
  'docs/adr/0001.md': 'Decided.\n',
  'docs/plan.md': '# Plan\n## v0.1 – Sign-in\n**Proves:** users can\nsign in.\n## 0.10 Billing\nInvoices.\n',
};
const AUTH = { allowed_paths: ['src/auth/'], forbidden_paths: ['src/auth/keys/', 'src/billing/'] };

/** The details of each check that fails. */
async function failures(action, fields = {}, rest = {}) {
  const { root, workspace, edit } = await watch(scratchRepo(FILES));
  const { from, to } = await edit(typeof action === 'function' ? () => action(root) : action);
  return failed(await runPolicy({ root, workspace, from, to, manifest: manifestOf(fields), ...rest }));
}

const failed = (results) =>
  Object.fromEntries(
    results.filter(({ outcome }) => outcome === 'fail').map(({ name, details }) => [name, details.join('\n')]),
  );

const commit =
  (files, message = 'Work') =>
  (root) => {
    writeFiles(root, files);
    git(root, 'add', '-A');
    git(root, 'commit', '-qm', message);
  };

describe('allowed_paths', () => {
  function writeThroughLink(root) {
    symlinkSync(join(scratchDir({ outside: '' }), 'outside'), join(root, 'src/auth/link'));
    git(root, 'add', '-A');
    writeFiles(root, { 'src/auth/link': 'y' });
  }

  test.each([
    ['an edit', { 'src/billing/b.py': 'y' }, AUTH, 'src/billing/b.py (modified) is in forbidden_paths'],
    ['a committed edit', commit({ 'src/billing/b.py': 'y' }), AUTH, 'src/billing/b.py'],
    ['an untracked file', { 'src/billing/new.py': 'y' }, AUTH, 'src/billing/new.py (added)'],
    [
      'a rename into scope',
      (root) => git(root, 'mv', 'src/billing/b.py', 'src/auth/b.py'),
      AUTH,
      'src/billing/b.py (deleted)',
    ],
    ['a write through a symlink', writeThroughLink, AUTH, '/outside (modified) is outside allowed_paths'],
    ['a forbidding glob', { 'src/auth/keys/k.py': 'y' }, { forbidden_paths: ['src/auth/keys/**'] }, 'keys/k.py'],
    ['a file that is not listed', { 'README.md': 'y' }, AUTH, 'README.md (modified) is outside'],
    ['a gutted scope script', { 'scripts/policy/check_allowed_paths.py': '', 'src/billing/b.py': '' }, AUTH, 'b.py'],
  ])('fails %s', async (_, action, fields, detail) => {
    expect(await failures(action, fields)).toEqual({ allowed_paths: expect.stringContaining(detail) });
  });

  test.each([
    ['no change', {}, AUTH],
    ['an allowing glob', { 'src/auth/b.py': 'y' }, { allowed_paths: ['src/auth/**'] }],
    ['an accented name', { 'src/auth/é.py': 'y' }, AUTH],
  ])('passes %s', async (_, action, fields) => {
    expect(await failures(action, fields)).toEqual({});
  });
});

test('ADRs may be added, and not edited, even in a commit', async () => {
  expect(await failures({ 'docs/adr/0002.md': '', 'docs/adr/README.md': '' })).toEqual({});
  expect(await failures(commit({ 'docs/adr/0001.md': 'Decided.\nOr not.\n' }))).toEqual({
    adr_gate: expect.stringContaining('0001.md'),
  });
});

describe('no_todos', () => {
  test('finds a new marker in a comment of any language', async () => {
    const files = {
      'a.ts': 'const url = "http://x";\nrun(); // TODO',
      'b.tsx': "/**\n * FIXME(me): don't\n */",
      'c.py': '\r\nx = 1  # todo: later\r\n',
      'd.rs': "\nfn f<'a>(x: &'a str) {} // HACK isn't nice",
      'e.sql': '\nSELECT 1; -- TODO-12 index',
      'f.html': '\n<!-- TODO -->',
      Dockerfile: '\n# FIXME pin it',
      'g.clj': '\n;; TODO',
      'h.js': '\nconst quote = /["`]/; // TODO.',
    };
    const { no_todos } = await failures(files);
    expect(no_todos.match(/^[\w.]+:2(?=:)/gm)).toEqual(
      Object.keys(files)
        .sort()
        .map((name) => `${name}:2`),
    );
  });

  test('passes code, strings, prose, and markers that were there', async () => {
    const action = (root) => {
      rmSync(join(root, 'src/auth/a.py'));
      writeFiles(root, {
        'moved.py': 'todo = []\nTODO = "# TODO"\n\n    # TODO: from before\n# Adds a todo to the list',
        'a.ts': 'const a = `\n// TODO\n`; const b = Status.TODO; // See TODO.md, and the `TODO` state',
        'notes.md': '# TODO\n- FIXME',
        'a.bin': '\0# TODO',
      });
    };
    expect(await failures(action)).toEqual({});
  });

  test('a second copy of an old marker is new', async () => {
    expect(await failures({ 'src/auth/a.py': FILES['src/auth/a.py'].repeat(2) })).toEqual({
      no_todos: 'src/auth/a.py:2: # TODO: from before',
    });
  });
});

describe('with a scope lock', () => {
  const locked = (action, fields) => {
    const lock = {
      current_rung: '0.1',
      canonical_source: 'docs/plan.md',
      rung_title: 'Sign-in',
      proves: 'Users can sign in.',
    };
    const scopeLock = scopeLockSchema.parse({
      ...lock,
      forbidden_feature_terms_without_replan: ['invoice'],
      ...fields,
    });
    return failures(action, {}, { scopeLock });
  };

  test('passes work on the rung', async () => {
    expect(
      await locked(commit({ 'CHANGELOG.md': '## 0.1.0\n- Sign-in\n- Invoices come later\n## 0.2\n- Invoices' })),
    ).toEqual({});
  });

  test.each([
    ['scope_lock', {}, { proves: 'Invoices.' }, 'SCOPE_CONFLICT'],
    ['scope_lock', {}, { current_rung: '0.3' }, 'no heading'],
    ['scope_lock', {}, { canonical_source: 'absent.md' }, 'does not exist'],
    ['rung_file_ownership', { 'src/InvoiceList.tsx': '' }, {}, 'InvoiceList'],
    ['rung_file_ownership', commit({ 'src/a.ts': '' }, 'Send invoices'), {}, 'Send invoices'],
    ['release_docs_consistency', { 'CHANGELOG.md': '## v0.1\n- Invoices' }, {}, 'CHANGELOG.md:2'],
  ])('%s fails (%#)', async (name, action, fields, detail) => {
    expect(await locked(action, fields)).toEqual({ [name]: expect.stringContaining(detail) });
  });
});

test('a finding must cite a line that exists, or a command', async () => {
  const sound = [
    'README.md:2',
    '`./README.md:1-2` says so',
    'b.py:1',
    'docs/adr/0001.md:1',
    'npm test: at lib/x.js:9',
    'example.com:443 refuses',
  ];
  const unsound = ['README.md:3', 'README.md:1-9', 'src/absent.ts:1 is wrong', ' ', 'N/A'];
  const findings = [...sound, ...unsound].map((evidence) => ({ severity: 'major', title: evidence, evidence }));
  const { root, workspace, edit } = await watch(scratchRepo(FILES));
  const { from, to } = await edit(() => rmSync(join(root, 'docs'), { recursive: true }));
  const { finding_evidence } = failed([await findingEvidence(workspace, from, to, findings)]);
  expect([...finding_evidence.matchAll(/^"(.*)":/gm)].map((match) => match[1])).toEqual(unsound);
});

describe('preflight', () => {
  const PLAN = '\ufeff# Queue\r\n## Active target\r\n1. **Sign-in by code**\r\n## Later\r\n- Billing exports\r\n';
  const preflight = async (fields, plan = PLAN) =>
    failed(
      await runPreflight({
        root: scratchDir({ ...FILES, 'docs/RELEASE_PLAN.md': plan }),
        manifest: manifestOf(fields),
      }),
    );

  test.each([
    { allowed_paths: ['src/new/**'], expected_outputs: ['src/new/a.ts', 'README.md', 'A short and/or long note.'] },
    { advances_target: 'sign-in by code', authorizing_source: 'README.md:1-2' },
    { advances_target: 'Sign-in by code — the form', authorizing_source: 'https://example.com:8080/1' },
    { advances_target: 'Billing exports', override_active_target: 'A customer is blocked on this. '.repeat(2) },
  ])('passes %j', async (fields) => {
    expect(await preflight(fields)).toEqual({});
  });

  test.each([
    ['manifest_paths', { authorizing_source: 'README.md:3' }, 'ends at line 2'],
    ['manifest_paths', { authorizing_source: 'absent.md' }, 'does not exist'],
    ['manifest_paths', { ...AUTH, expected_outputs: ['docs/new.md'] }, 'docs/new.md'],
    ['manifest_paths', { target_repos: [{ path: '../absent', ...AUTH }] }, '../absent'],
    ['active_target', { advances_target: 'Billing exports', override_active_target: 'Because.' }, 'PRIORITY_DRIFT'],
  ])('%s fails %j', async (name, fields, detail) => {
    expect(await preflight(fields)).toEqual({ [name]: expect.stringContaining(detail) });
  });

  test('reads a target that is given on one line', async () => {
    const plan = '**Active target:** Sign-in\n\nNext: Billing exports';
    expect(await preflight({ advances_target: 'Sign-in' }, plan)).toEqual({});
    expect(await preflight({ advances_target: 'Billing exports' }, plan)).toHaveProperty('active_target');
  });
});
