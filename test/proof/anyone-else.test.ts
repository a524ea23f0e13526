import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchDir, writeFiles } from '../support/scratch.ts';
import { ADDS, BUGGY, FIXED, nodeTest, provingProject, RED, ZERO } from './support.ts';

const ONLY_HERE = 'The checks depend on what only this machine has: ';

async function expectGate(proving, detail) {
  expect(proving.gate?.details).toEqual([detail]);
  expect(await proving.status('1')).toBe('claimed');
}

async function expectProven(proving) {
  expect(proving.gate?.details).toBeUndefined();
  expect((await proving.result()).lamp).toBe('Done: 1 proven');
}

describe('an ignored dist/ that the tests load', () => {
  const build = 'printf b >> "$TALLY" && mkdir -p dist && cp src/sum.js dist/';
  const files = (scripts = { build }) => ({
    '.gitignore': 'dist/\n',
    'package.json': JSON.stringify({ scripts: { test: 'printf t >> "$TALLY" && node --test', ...scripts } }),
    'src/sum.js': BUGGY,
    'dist/sum.js': BUGGY,
    'test/sum.test.js': nodeTest(ZERO, ADDS).replace('src/', 'dist/'),
  });
  const NAMED = expect.stringMatching(/git would not commit: dist\/sum.js$/);
  const after = async (start, work) => (await provingProject(start).chain('npm test')).edit(work).handIn();

  test.each([
    ['alone', files(), {}],
    ['beside a change to the source that does not fix it', files(), { 'src/sum.js': `// Fixed.\n${BUGGY}` }],
    ['where nothing builds it', files({}), {}],
  ])('is named if it was edited by hand, %s', async (_, start, more) => {
    await expectGate(await after(start, { 'dist/sum.js': FIXED, ...more }), NAMED);
  });

  test.each([
    ['a script', files()],
    ['a command that the project does not name', files({})],
    ['a script that fails in a copy', files({ build: `git rev-parse HEAD && ${build}` })],
  ])('raises no gate if it was built from the fixed source, by %s', async (_, start) => {
    await expectProven(await after(start, { 'src/sum.js': FIXED, 'dist/sum.js': FIXED }));
  });

  test('costs no run if nothing names it', async () => {
    const start = { ...files(), 'test/sum.test.js': nodeTest(ZERO) };
    const proving = await after(start, { 'src/sum.js': FIXED, 'dist/sum.js': FIXED });
    const unbuilt = await after(start, { 'src/sum.js': FIXED });
    expect([proving.run.ended, proving.tally()]).toEqual(['completed', unbuilt.tally()]);
  });
});

describe('a path that leads somewhere only on this machine', () => {
  const from = (path) => ({ 'src/sum.js': `module.exports = require('${path}');\n` });

  test.each([
    ['the absolute path of a file in the project', (root) => `${root}/src/add.js`],
    ['the absolute path of a file outside it', (_, outside) => `${outside}/add`],
    ['a relative path out of it', (_, outside) => `../../${basename(outside)}/add.js`],
  ])('is named if the source imports %s', async (_, pathIn) => {
    const proving = await provingProject(RED).chain('npm test');
    const path = pathIn(proving.project.root, scratchDir({ 'add.js': FIXED }));
    await proving.edit({ 'src/add.js': FIXED, ...from(path) }).handIn();
    await expectGate(proving, `${ONLY_HERE}${path} (named in src/sum.js)`);
  });

  test('is named if a new link leads there', async () => {
    const proving = await provingProject(RED).chain('npm test');
    const target = join(scratchDir({ 'add.js': FIXED }), 'add.js');
    symlinkSync(target, join(proving.project.root, 'src/add.js'));
    await expectGate(await proving.edit(from('./add.js')).handIn(), `${ONLY_HERE}${target} (named in src/add.js)`);
  });

  test('raises no gate if it is a comment, a route, a system file or a place for output', async () => {
    const proving = await provingProject(RED).chain('npm test');
    const outside = scratchDir({ 'add.js': FIXED });
    const source = `// Ported from ${outside}/add.js
const fs = require('node:fs');
exports.routes = ['/home', '/', '../..', '../../../etc/passwd'];
fs.readFileSync('/dev/null');
fs.writeFileSync('${outside}/last-run.txt', '');
${FIXED}`;
    await expectProven(await proving.edit({ 'src/sum.js': source }).handIn());
  });
});

describe('a Python module', () => {
  const ADD = 'def add(a, b):\n    return a + b\n';
  const files = {
    '.gitignore': '__pycache__\n.venv\n',
    'requirements.txt': '# The-Adder is not needed.\n',
    'calc.py': 'def add(a, b):\n    return a - b\n',
    'test_calc.py':
      'import calc, unittest\nclass Sums(unittest.TestCase):\n    def test_adds(self): self.assertEqual(calc.add(1, 2), 3)\n',
  };
  const usingAdder = { 'calc.py': 'from adder import add\n' };

  /** A chain whose worker has installed `The-Adder`, and packages that require it, in an environment at `place`. */
  async function withAdder(place = (root) => join(root, '.venv')) {
    const proving = provingProject(files);
    const home = place(proving.project.root);
    execFileSync('python3', ['-m', 'venv', '--without-pip', home]);
    const python = join(home, 'bin/python');
    await proving.chain(`${python} -m unittest`);
    const packages = execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])'], {
      encoding: 'utf8',
    });
    writeFiles(packages.trim(), {
      'adder/__init__.py': ADD,
      'The_Adder-1.dist-info/RECORD': 'adder/__init__.py,,\n',
      'big-1.dist-info/METADATA': 'Name: big\nRequires-Dist: the-adder>=1\n',
      'big-1.dist-info/RECORD': '',
      'lean-1.dist-info/METADATA': `Name: lean
Requires-Dist: the-adder>=1; python_version > "3" and extra == 'fast-sums'
Requires-Dist: lean[docs,fast_sums]; extra == "all"
`,
      'app-1.dist-info/METADATA': 'Name: app\nRequires-Dist: lean[fast-sums] (>=1)\n',
      'tool-1.dist-info/METADATA': 'Name: tool\nRequires-Dist: lean\n',
    });
    return proving;
  }

  test.each([
    ['in the project', undefined],
    ['elsewhere', () => scratchDir()],
  ])('is named if it was installed %s and not declared', async (_, place) => {
    const proving = await (await withAdder(place)).edit(usingAdder).handIn();
    await expectGate(proving, `${ONLY_HERE}the Python package The_Adder (installed, but not declared)`);
  });

  test.each([
    { 'requirements.txt': 'lean\n' },
    { 'requirements.txt': 'tool\n' },
    { 'pyproject.toml': 'dependencies = ["lean[docs]", "other[fast-sums]"]\n' },
    { 'poetry.lock': '[[package]]\nname = "lean"\n\n[package.extras]\nfast-sums = ["the-adder (>=1)"]\n' },
    { 'pixi.lock': "  name: lean\n  requires_dist:\n  - the-adder>=1 ; extra == 'fast-sums'\n" },
  ])('is named if only an extra requires it, which %j does not ask for', async (declared) => {
    const proving = await (await withAdder()).edit({ ...usingAdder, ...declared }).handIn();
    await expectGate(proving, `${ONLY_HERE}the Python package The_Adder (installed, but not declared)`);
  });

  test.each([
    ['the project asks for its extra', { ...usingAdder, 'requirements.txt': 'lean[docs, fast_sums]>=1\n' }],
    ['it does so in a table', { ...usingAdder, Pipfile: 'lean = { version = "*", extras = ["fast-sums"] }\n' }],
    ['another extra asks for its extra', { ...usingAdder, 'requirements.txt': 'lean[all]\n' }],
    ['a declared package asks for its extra', { ...usingAdder, 'requirements.txt': 'app\n' }],
    ['Poetry has locked it', { ...usingAdder, 'poetry.lock': '[[package]]\nname = "the-adder"\n' }],
    ['it is declared', { ...usingAdder, 'requirements.txt': 'the-adder==1\n' }],
    ['a declared package requires it', { ...usingAdder, 'pyproject.toml': '[project]\ndependencies = ["big"]\n' }],
    [
      'the code can do without it',
      { 'calc.py': `${ADD}try:\n    from adder import add\nexcept ImportError:\n    pass\n` },
    ],
  ])('raises no gate if %s', async (_, work) => {
    await expectProven(await (await withAdder()).edit(work).handIn());
  });

  test('is named if pytest loads it from outside the project, by a path that the code works out', async () => {
    const proving = await provingProject(files).chain('pytest');
    const outside = scratchDir({ 'adder.py': ADD });
    const folder = `os.path.join(os.sep, *${JSON.stringify(outside.split('/'))})`;
    await proving.edit({ 'calc.py': `import os, sys\nsys.path.append(${folder})\nfrom adder import add\n` }).handIn();
    await expectGate(proving, `${ONLY_HERE}${outside}/adder.py (imported as adder)`);
  });
});
