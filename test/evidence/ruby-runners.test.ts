import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { scratchDir, writeFiles } from '../support/scratch.ts';
import { ENV, run } from './support.ts';

const lacks = (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0;
const minitest = (body) => `require 'minitest/autorun'\nclass Sums < Minitest::Test\n${body}\nend\n`;

describe.skipIf(lacks('ruby'))('Ruby', () => {
  test('Minitest: classes, specs, skips and errors, behind rake and with no warning', async () => {
    const root = scratchDir({
      Rakefile: "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
      'test/a_test.rb': minitest(`parallelize_me!
def test_adds; assert true; end
def test_wrong; assert false; end
def test_raises; raise 'no'; end
def test_later; skip; end`),
      'test/b_test.rb': `describe 'totals' do
  describe 'tax' do
    it('is "added" in €') { assert true }
    it('rounds') { assert false }
    it('rounds') { assert true }
  end
end
`,
    });
    const { lines, report, tail } = await run(root, 'rake test');
    expect(lines, tail).toEqual([
      'failed test/a_test.rb > Sums > test_raises',
      'failed test/a_test.rb > Sums > test_wrong',
      'failed test/b_test.rb > totals::tax > rounds',
      'passed test/a_test.rb > Sums > test_adds',
      'passed test/b_test.rb > totals::tax > is "added" in €',
      'passed test/b_test.rb > totals::tax > rounds (2)',
      'skipped test/a_test.rb > Sums > test_later',
    ]);
    expect(report).toMatchObject({ runners: ['minitest'], cutShort: false });
    expect(tail).toContain('7 runs');
    expect(tail).not.toContain('steplamp_ruby.rb');
  });

  test("Minitest: under Bundler, beside the person's own RUBYOPT", async () => {
    const root = scratchDir({
      Gemfile: "gem 'minitest'\n",
      'own.rb': 'OWN = 1\n',
      'a_test.rb': minitest('def test_own; assert_equal 1, OWN; end'),
    });
    const { lines, tail } = await run(root, 'ruby -rbundler/setup a_test.rb', { env: { ...ENV, RUBYOPT: '-r./own' } });
    expect(lines, tail).toEqual(['passed a_test.rb > Sums > test_own']);
  });

  test('Minitest: exits with 0 midway', async () => {
    const root = scratchDir({ 'a_test.rb': minitest('def test_a; exit!(0); end') });
    expect(await run(root, 'ruby a_test.rb')).toMatchObject({ outcome: 'passed', report: { cutShort: true } });
  });

  test('a runner that a test starts is not counted, in any language', async () => {
    const root = scratchDir({
      'inner.rb': minitest('def test_inner; assert true; end'),
      'inner.js': "require('node:test').test('inner', () => {});\n",
      'outer.rb': minitest("def test_outer; assert system('ruby inner.rb && node inner.js'); end"),
      'outer.js':
        "require('node:test').test('outer', () => void require('child_process').execSync('ruby inner.rb'));\n",
      'outer.py': "import os\ndef test_outer(): assert os.system('ruby inner.rb') == 0\n",
    });
    expect((await run(root, 'ruby outer.rb && node --test outer.js && pytest outer.py')).lines).toEqual([
      'passed outer.js > outer',
      'passed outer.py > test_outer',
      'passed outer.rb > Sums > test_outer',
    ]);
  });

  test('a script that starts no runner gives only its exit code, and loads no library', async () => {
    const root = scratchDir({ 'a.rb': "abort if defined?(JSON)\nrequire 'minitest'\n" });
    expect(await run(root, 'ruby a.rb')).toMatchObject({ outcome: 'passed', report: { kind: 'exit-code-only' } });
  });

  test('test-unit: data, omissions, notes and a class that fails to start', async () => {
    const root = scratchDir({
      'a_test.rb': `require 'test/unit'
class Sums < Test::Unit::TestCase
  data(one: 1, two: 2)
  def test_is_one(n); assert_equal 1, n; end
  test('adds up') { notify 'slow' }
  def test_omitted; omit; end
  def test_pending; pend; end
end
class Unready < Test::Unit::TestCase
  def self.startup; raise 'no'; end
  def test_anyway; end
end
`,
    });
    const { lines, report, tail } = await run(root, 'ruby -w a_test.rb');
    expect(lines, tail).toEqual([
      'failed Unready > (did not load or finish)',
      'failed a_test.rb > Sums > test_is_one[two]',
      'passed a_test.rb > Sums > adds up',
      'passed a_test.rb > Sums > test_is_one[one]',
      'passed a_test.rb > Unready > test_anyway',
      'skipped a_test.rb > Sums > test_omitted',
      'skipped a_test.rb > Sums > test_pending',
    ]);
    expect(report).toMatchObject({ runners: ['test-unit'], cutShort: false });
  });

  test.skipIf(lacks('rspec'))('RSpec: groups, shared examples, a dry run and a file that does not load', async () => {
    const root = scratchDir({
      'shared.rb': "RSpec.shared_examples('a number') { it('is one') { expect(1).to eq 1 } }\n",
      'spec/a_spec.rb': `require './shared'
RSpec.describe Integer do
  include_examples 'a number'
  context 'when added' do
    it('grows') { expect(1).to eq 2 }
    xit('later') {}
    it('is known to fail') { pending; raise }
  end
end
`,
    });
    const { lines, report, tail } = await run(root, 'rspec');
    expect(lines, tail).toEqual([
      'failed spec/a_spec.rb > Integer > when added > grows',
      'passed spec/a_spec.rb > Integer > is one',
      'skipped spec/a_spec.rb > Integer > when added > is known to fail',
      'skipped spec/a_spec.rb > Integer > when added > later',
    ]);
    expect(report).toMatchObject({ runners: ['rspec'], cutShort: false });
    expect((await run(root, 'rspec --dry-run')).lines.map((line) => line.split(' ')[0])).toEqual(
      Array(4).fill('skipped'),
    );
    writeFiles(root, { 'spec/b_spec.rb': "require 'missing'\n" });
    expect((await run(root, 'rspec')).lines).toEqual(['failed (did not load or finish)']);
  });
});
