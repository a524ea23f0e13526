import { expect, test } from 'vitest';
import { scratchDir, writeFiles } from '../support/scratch.ts';
import { run } from './support.ts';

test('pytest: classes, parameters, skips and failing fixtures, though the script sets PYTHONPATH', async () => {
  const root = scratchDir({
    'src/calc.py': 'ONE = 1\n',
    'tests/test_a.py': `import pytest, calc
@pytest.fixture
def bad():
    yield
    raise ValueError
class TestSum:
    @pytest.mark.parametrize("n", [1, "a::b"])
    def test_is_one(self, n): assert n == calc.ONE
@pytest.mark.skip
def test_later(): pass
@pytest.mark.xfail
def test_known(): assert False
def test_teardown(bad): pass
`,
  });
  const { lines, report, tail } = await run(root, 'PYTHONPATH=src pytest -q');
  expect(lines, tail).toEqual([
    'failed tests/test_a.py > TestSum > test_is_one[a::b]',
    'failed tests/test_a.py > test_teardown',
    'passed tests/test_a.py > TestSum > test_is_one[1]',
    'skipped tests/test_a.py > test_known',
    'skipped tests/test_a.py > test_later',
  ]);
  expect(report).toMatchObject({ runners: ['pytest'], cutShort: false });
});

test('pytest: files that do not load, and exits with 0 midway', async () => {
  const root = scratchDir({ 'test_a.py': 'import missing\n' });
  expect((await run(root, 'pytest')).lines).toEqual(['failed test_a.py > (did not load or finish)']);
  for (const exit of ['os._exit(0)', 'pytest.exit("bye", 0)']) {
    writeFiles(root, { 'test_a.py': `import os, pytest\ndef test_a(): ${exit}\ndef test_b(): assert False\n` });
    expect(await run(root, 'pytest')).toMatchObject({ outcome: 'passed', report: { cutShort: true } });
  }
  writeFiles(root, { 'conftest.py': 'import missing\n' });
  expect((await run(root, 'pytest')).lines).toEqual(['failed (did not load or finish)']);
});

test('go test: subtests and a package that does not compile, with the usual output', async () => {
  const root = scratchDir({
    'go.mod': 'module example.test/m\n\ngo 1.19\n',
    Makefile: 'test:\n\tgo test ./...\n',
    'a/a_test.go': `package a
import "testing"
func TestSum(t *testing.T) {
	t.Run("small", func(t *testing.T) { t.Log("unseen") })
	t.Run("small", func(t *testing.T) { t.Error("wrong sum") })
}
func TestLater(t *testing.T) { t.Skip() }
`,
    'b/b_test.go': 'package b\nimport "testing"\nfunc TestB(t *testing.T) { missing() }\n',
  });
  const { lines, tail, outcome } = await run(root, 'make test');
  expect(lines, tail).toEqual([
    'failed a/a_test.go > TestSum',
    'failed a/a_test.go > TestSum > small#01',
    'failed b > (did not load or finish)',
    'passed a/a_test.go > TestSum > small',
    'skipped a/a_test.go > TestLater',
  ]);
  expect(outcome).toBe('failed');
  expect(tail).toContain('wrong sum');
  expect(tail).not.toMatch(/unseen|"Action"|=== RUN/);
});

test('cargo test: modules, integration and doc tests, exits midway, and code that does not compile', async () => {
  const root = scratchDir({
    'Cargo.toml': '[workspace]\nmembers = ["calc"]\n',
    'calc/Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    'calc/src/lib.rs': 'mod sum;\n/// ```\n/// calc::one();\n/// ```\npub fn one() {}\n',
    'calc/src/sum.rs':
      '#[cfg(test)]\nmod tests {\n#[test] #[should_panic] fn adds() { panic!() }\n#[test] #[ignore] fn later() {}\n}\n',
    'calc/tests/api.rs': '#[test] fn adds() { panic!() }\n',
  });
  const { lines, tail } = await run(root, 'cargo test -q --no-fail-fast');
  expect(lines, tail).toEqual([
    'failed calc/tests/api.rs > adds',
    'passed calc/src/lib.rs > one (doc test)',
    'passed calc/src/sum.rs > sum > tests > adds',
    'skipped calc/src/sum.rs > sum > tests > later',
  ]);
  writeFiles(root, { 'calc/tests/api.rs': '#[test] fn adds() { std::process::exit(0) }\n' });
  expect(await run(root, 'cargo test --test api')).toMatchObject({ outcome: 'passed', report: { cutShort: true } });
  writeFiles(root, { 'calc/tests/api.rs': 'nonsense' });
  expect((await run(root, 'cargo test --test api')).lines).toEqual(['failed (did not load or finish)']);
});

test('unittest: subtests, skips, fixtures and files that fail, but not a runner that a test starts', async () => {
  const root = scratchDir({
    'tests/__init__.py': '',
    'tests/test_broken.py': 'import missing\n',
    'tests/test_a.py': `import unittest
class Sums(unittest.TestCase):
    def test_nested(self): unittest.TextTestRunner().run(unittest.FunctionTestCase(lambda: 1 / 0))
    def test_each(self):
        for n in (0, 1):
            with self.subTest(n): self.assertTrue(n)
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise ValueError
    def test_never(self): pass
`,
  });
  const { lines, report, tail } = await run(root, 'PYTHONPATH=src python3 -m unittest');
  expect(lines, tail).toEqual([
    'failed tests/test_a.py > Sums > test_each',
    'failed tests/test_a.py > Unready > (did not load or finish)',
    'failed tests/test_broken.py > (did not load or finish)',
    'passed tests/test_a.py > Sums > test_nested',
    'skipped tests/test_a.py > Sums > test_known',
    'skipped tests/test_a.py > Sums > test_later',
  ]);
  expect(report).toMatchObject({ runners: ['unittest'], cutShort: false });
  expect((await run(root, 'pytest tests/test_a.py')).report).toMatchObject({ runners: ['pytest'] });
});

test("unittest: a script that exits with 0 midway, beside the person's own sitecustomize", async () => {
  const root = scratchDir({
    'own/sitecustomize.py': 'print("their own")\n',
    'check.py':
      'import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self): os._exit(0)\nunittest.main()\n',
  });
  expect(await run(root, 'PYTHONPATH=own python3 -u check.py')).toMatchObject({
    outcome: 'passed',
    tail: expect.stringContaining('their own'),
    report: { cutShort: true },
  });
});
