import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchDir, writeFiles } from '../support/scratch.ts';
import { BUGGY, FIXED, provingProject, RED, scripts } from './support.ts';

// Every package here is installed before the run starts.

const NO_EXTRA_RUNS = { '.steplamp/config.yaml': 'extra_runs: false\n' };

async function expectNamed(proving, what) {
  expect(proving.gate?.details).toEqual([
    `The checks depend on what only this machine has: the ${what} (installed, but not declared)`,
  ]);
  expect(await proving.status('1')).toBe('claimed');
}

async function expectProven(proving) {
  expect(proving.gate?.details).toBeUndefined();
  expect((await proving.result()).lamp).toBe('Done: 1 proven');
}

describe('an npm package', () => {
  const installed = (name, fields = {}, text = FIXED) => ({
    [`node_modules/${name}/package.json`]: JSON.stringify({ name, ...fields }),
    [`node_modules/${name}/index.js`]: text,
  });
  const using = (name) => ({ 'src/sum.js': `module.exports = require('${name}');\n` });
  const declaring = (dependencies) => ({ 'package.json': scripts('node --test', { dependencies }) });
  const importing = (what, from = 'adder') => ({ 'src/sum.js': FIXED, 'src/a.ts': `import ${what} from '${from}';\n` });
  const tsconfig = (options) => ({ ...NO_EXTRA_RUNS, 'tsconfig.json': `// Ours\n{"compilerOptions": {${options}}}` });
  const TYPES = { ...NO_EXTRA_RUNS, ...declaring({ '@types/adder': '1' }) };
  const FILES = { ...RED, ...installed('adder'), ...installed('big', { dependencies: { adder: '1' } }) };
  const after = async (start, work) =>
    (await provingProject({ ...FILES, ...start }).chain('npm test')).edit(work).handIn();

  test.each([
    ['by require', {}, using('adder'), 'adder'],
    ['by a path inside it', installed('@acme/adder'), using('@acme/adder/index.js'), '@acme/adder'],
    [
      'by import',
      { 'test/sum.test.js': "require('node:test')('loads', () => import('../src/a.mjs'));\n", 'src/a.mjs': '' },
      { 'src/a.mjs': 'import {\n  sum,\n} from "adder";\n' },
      'adder',
    ],
    [
      'and only a longer name is declared',
      declaring({ '@types/adder': '1', 'adder-two': '1' }),
      using('adder'),
      'adder',
    ],
    [
      'and only prose named it',
      { 'notes.md': "require('adder')\n", 'src/b.js': "// require('adder')\n" },
      using('adder'),
      'adder',
    ],
    ['with extra runs off', NO_EXTRA_RUNS, using('adder'), 'adder'],
    [
      'and only other names are aliases',
      tsconfig('"baseUrl": "src", "paths": {"adders/*": ["adder/*"], "*": ["*"]}'),
      using('adder'),
      'adder',
    ],
    ['for a type that nothing declares', NO_EXTRA_RUNS, importing('type { Sum }'), 'adder'],
    ['for a value, and only its types are declared', TYPES, importing('type, { sum }'), 'adder'],
  ])('is named if the change starts to load it %s', async (_, start, work, name) => {
    await expectNamed(await after(start, work), `npm package ${name}`);
  });

  test('is named if it is a link out of the project, and not if it is a link to a member', async () => {
    const linkedTo = async (folder) => {
      const proving = provingProject({ ...RED, 'adder/package.json': '{"name":"adder"}', 'adder/index.js': FIXED });
      const { root } = proving.project;
      mkdirSync(join(root, 'node_modules'));
      symlinkSync(folder ?? join(root, 'adder'), join(root, 'node_modules/adder'));
      return (await proving.chain('npm test')).edit(using('adder')).handIn();
    };
    await expectNamed(await linkedTo(scratchDir({ 'package.json': '{}', 'index.js': FIXED })), 'npm package adder');
    await expectProven(await linkedTo(undefined));
  });

  test('is named only if it is needed, where node_modules is a link', async () => {
    const shared = scratchDir({ ...installed('adder'), ...installed('big') });
    const linked = async (work) => {
      const proving = provingProject({ ...RED, ...declaring({ big: '1' }) });
      symlinkSync(join(shared, 'node_modules'), join(proving.project.root, 'node_modules'));
      return (await proving.chain('npm test')).edit(work).handIn();
    };
    await expectNamed(await linked(using('adder')), 'npm package adder');
    await expectProven(
      await linked({ 'src/sum.js': `try { require('adder'); } catch {}\nmodule.exports = require('big');\n` }),
    );
    expect(readdirSync(join(shared, 'node_modules'))).toEqual(['adder', 'big']);
  });

  test('stays named after a commit, and no longer once it is declared', async () => {
    const proving = (await provingProject(FILES).chain('npm test')).edit(using('adder'));
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '-qam', 'Use adder'], {
      cwd: proving.project.root,
    });
    await expectNamed(await proving.handIn(), 'npm package adder');
    await expectProven(await (await proving.decide('REVISE', 'Declare it')).edit(declaring({ adder: '1' })).handIn());
  });

  test.each([
    ['it is declared', declaring({ adder: '1' }), using('adder')],
    ['a declared package requires it, with no lock file', declaring({ big: '1' }), using('adder')],
    ['Deno has locked it', { 'deno.lock': '{"npm":{"adder@1.0.0":{}}}' }, using('adder')],
    ['it is committed', { '.gitignore': '' }, using('adder')],
    ['another file imported it already', { 'src/old.js': "require('adder');\n" }, using('adder')],
    ['the same file imported it already', { 'src/sum.js': `require('adder');\n${BUGGY}` }, using('adder')],
    ['the code can do without it', {}, { 'src/sum.js': `try { require('adder'); } catch {}\n${FIXED}` }],
    ['only a comment names it', NO_EXTRA_RUNS, { 'src/sum.js': `// As in require('adder').\n${FIXED}` }],
    ['its declared types are all that is imported', TYPES, importing('type {\n  Sum,\n}')],
    ['a path alias has its name', tsconfig('"paths": {"adder/*": ["src/*"]}'), importing('sum', 'adder/sum')],
    ['a file under baseUrl has its name', { ...tsconfig('"baseUrl": "src"'), 'src/adder.ts': '' }, importing('sum')],
    [
      'Node has its own',
      { ...NO_EXTRA_RUNS, ...installed('events') },
      { 'src/sum.js': `require('events');\n${FIXED}` },
    ],
  ])('raises no gate if %s', async (_, start, work) => {
    await expectProven(await after(start, work));
  });
});

describe('a Python package', () => {
  const ADD = 'def add(a, b):\n    return a + b\n';
  const FILES = {
    '.gitignore': '__pycache__\n',
    'calc.py': 'def add(a, b):\n    return a - b\n',
    'test_calc.py':
      'import calc, unittest\nclass Sums(unittest.TestCase):\n    def test_adds(self): self.assertEqual(calc.add(1, 2), 3)\n',
  };
  const USING = { 'calc.py': 'from adder import add\n' };

  async function after(start, work) {
    const home = scratchDir();
    execFileSync('python3', ['-m', 'venv', '--without-pip', home]);
    const python = join(home, 'bin/python');
    const packages = execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])'], {
      encoding: 'utf8',
    });
    writeFiles(packages.trim(), { 'adder/__init__.py': ADD, 'The_Adder-1.dist-info/RECORD': 'adder/__init__.py,,\n' });
    return (await provingProject({ ...FILES, ...start }).chain(`${python} -m unittest`)).edit(work).handIn();
  }

  test('is named if the change starts to import it', async () => {
    await expectNamed(await after({}, USING), 'Python package The_Adder');
  });

  test.each([
    ['it is declared', { 'requirements.txt': 'the-adder\n' }, USING],
    ['it is declared by the name of its module', { 'environment.yml': 'dependencies:\n  - adder\n' }, USING],
    ['the project imported it already', { 'old.py': 'import os, adder\n' }, USING],
    ['the code can do without it', {}, { 'calc.py': `${ADD}try:\n    import adder\nexcept ImportError:\n    pass\n` }],
  ])('raises no gate if %s', async (_, start, work) => {
    await expectProven(await after(start, work));
  });

  test('raises no gate if it is part of the runner', async () => {
    const proving = await provingProject(FILES).chain('pytest');
    await expectProven(await proving.edit({ 'calc.py': `import pytest, _pytest\n${ADD}` }).handIn());
  });
});

describe.skipIf(spawnSync('sh', ['-c', 'command -v ruby']).status !== 0)('a Ruby gem', () => {
  const ADD = 'def add(a, b)\n  a + b\nend\n';
  const FILES = {
    Gemfile: "# gem 'the-adder'\ngem 'the-adder-two'\n",
    'lib/calc.rb': 'def add(a, b)\n  a - b\nend\n',
    'test/calc_test.rb': "require 'calc'\nraise 'wrong' unless add(1, 2) == 3\nputs '1 runs'\n",
  };
  const USING = { 'lib/calc.rb': "require 'sums/adder'\n" };
  const gem = (name, feature, more = '') => ({
    [`gems/${name}-1/lib/${feature}.rb`]: ADD,
    [`specifications/${name}-1.gemspec`]: `Gem::Specification.new { |s| s.name = '${name}'; s.version = '1'; ${more} }\n`,
  });

  async function after(start, work) {
    const proving = provingProject({ ...FILES, ...start });
    proving.setting.env.GEM_HOME = scratchDir({
      ...gem('the-adder', 'sums/adder'),
      ...gem('other', 'sums/other'),
      ...gem('big', 'big', "s.add_dependency 'the-adder'"),
    });
    return (await proving.chain('ruby -Ilib test/calc_test.rb')).edit(work).handIn();
  }

  test.each([
    ['the Gemfile leaves it out', {}],
    ['the project required another gem under the same folder', { 'lib/old.rb': "require 'sums/other'\n" }],
    ['extra runs are off', NO_EXTRA_RUNS],
  ])('is named if the change starts to require it, and %s', async (_, start) => {
    await expectNamed(await after(start, USING), 'Ruby gem the-adder');
  });

  test.each([
    ['the Gemfile declares it', {}, { ...USING, Gemfile: 'gem "the-adder", "~> 1"\n' }],
    ['the gemspec declares it', { 'calc.gemspec': "s.add_runtime_dependency(%q<the-adder>, '1')\n" }, USING],
    ['a declared gem requires it', { Gemfile: "gem 'big'\n" }, USING],
    ['the project required it already', { Rakefile: "require 'sums/adder'\n" }, USING],
    ['the project has a file of that name', { ...NO_EXTRA_RUNS, 'lib/sums/adder.rb': ADD }, USING],
    [
      'the code can do without it',
      {},
      { 'lib/calc.rb': `begin\n  require 'sums/adder'\nrescue LoadError\nend\n${ADD}` },
    ],
    [
      'it comes with Ruby',
      NO_EXTRA_RUNS,
      { 'lib/calc.rb': `require 'json'\nrequire 'minitest'\nrequire 'rake'\n${ADD}` },
    ],
  ])('raises no gate if %s', async (_, start, work) => {
    await expectProven(await after(start, work));
  });
});
