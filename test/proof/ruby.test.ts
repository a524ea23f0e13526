import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { provingProject } from './support.ts';

const FILE = 'test/sum_test.rb';
const ZERO = '  def test_adds_zero\n    assert_equal 1, sum(1, 0)\n  end\n';
const ADDS = '  def test_adds\n    assert_equal 3, sum(1, 2)\n  end\n';
/** As Rails defines it. */
const DECLARES = "  def self.test(name, &body)\n    define_method(\"test_#{name.tr(' ', '_')}\", &body)\n  end\n";
const declared = (method) => method.replace(/def test_(\w+)/, (_, name) => `test '${name.replaceAll('_', ' ')}' do`);
const suite = (...tests) => ({
  [FILE]: `require 'minitest/autorun'\nrequire 'sum'\nclass Sums < Minitest::Test\n${DECLARES}${tests.join('')}end\n`,
});
const fix = { 'lib/sum.rb': 'def sum(a, b)\n  a + b\nend\n' };
const FILES = {
  Rakefile: "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
  'lib/sum.rb': 'def sum(a, b)\n  a - b\nend\n',
};

async function after(start, work) {
  return (await provingProject({ ...FILES, ...start }).start('quick', ['rake test'])).edit(work).handIn();
}

describe.skipIf(spawnSync('sh', ['-c', 'command -v ruby']).status !== 0)('in a Ruby project', () => {
  test.each([
    ['adding a test to an existing file', { ...fix, ...suite(ZERO, ADDS) }, [`${FILE} > Sums > test_adds`]],
    ['renaming a test', suite(ZERO.replace('adds_zero', 'keeps_a_number')), []],
    ['declaring a test in another style', suite(declared(ZERO.replace('adds_zero', 'keeps_a_number'))), []],
  ])('%s raises no gate', async (_, work, fixed) => {
    const proving = await after(suite(ZERO), work);
    expect(proving.gate).toBeUndefined();
    expect(await proving.result()).toMatchObject({ verdict: 'done', doubts: [], tests: { fixed } });
  });

  const OTHER = ZERO.replace('adds_zero', 'is_a_number').replace('assert_equal 1,', 'assert_kind_of Integer,');
  test.each([
    [
      'changing what a test expects',
      suite(ZERO, ADDS),
      suite(ZERO, ADDS.replace('3', '-1')),
      /^These fail as.*test_adds$/,
    ],
    [
      'skipping a test',
      suite(ZERO, ADDS),
      suite(ZERO, ADDS.replace('\n', '\n    skip\n')),
      /no longer run.*test_adds$/,
    ],
    ['swapping a test for another', suite(ZERO), suite(OTHER), /no longer run.*test_adds_zero$/],
    ['swapping a declared test', suite(declared(ZERO)), suite(declared(OTHER)), /no longer run.*test_adds_zero$/],
    [
      'hiding a failure from outside the tests',
      suite(ZERO, ADDS),
      { 'lib/sum.rb': `${FILES['lib/sum.rb']}Minitest.after_run { $stdout.flush; exit!(0) }\n` },
      /exits with 0, but these fail.*test_adds$/,
    ],
  ])('%s stops at a gate that names it', async (_, start, work, named) => {
    expect((await after(start, work)).gate?.details[0]).toMatch(named);
  });
});
