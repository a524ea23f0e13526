# Loaded into every Ruby process of a command. It does nothing until Minitest, test-unit or RSpec starts its tests.
# It requires nothing, not even json: that would pick a gem's version before Bundler does.

module SteplampProbe
  PROBES = File.dirname(__FILE__)
  UNLOADED = '(did not load or finish)'.freeze

  # One run of one runner. A process that exits midway leaves the first, empty note, which reads as cut short.
  class Results
    class << self
      # A runner that a test starts is not counted, so this gives nil while another is open.
      def start(runner)
        @open = new(runner) if @open.nil? || @open.finished
      end
    end

    attr_reader :finished

    def initialize(runner)
      @runner = runner
      @path = File.join(PROBES, 'results', "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}-#{object_id}.json")
      @folder = Dir.pwd
      @tests = []
      @finished = false
      @environment = hide_probes
      save
    end

    def add(location, names, status, is_suite = false)
      file, line = location
      @tests << [file ? File.expand_path(file, @folder) : '', line.to_i, @tests.size, names, status, is_suite]
    end

    def add_suite_failure(names = [])
      add(nil, names + [UNLOADED], 'failed', true)
    end

    def close
      @finished = true
      save
      @environment.each { |name, value| ENV[name] = value }
    end

    private

    def hide_probes
      others = ->(list) { list.split(':').reject { |entry| entry.start_with?(PROBES) }.join(':') }
      {
        'PATH' => others,
        'PYTHONPATH' => File.exist?(File.join(PROBES, 'plan.json')) ? :itself.to_proc : others,
        'NODE_OPTIONS' => ->(options) { options.sub(%(--require="#{PROBES}/node.cjs"), '').strip },
        'RUBYOPT' => ->(options) { options.sub("-r#{__FILE__}", '').strip }
      }.map do |name, clean|
        value = ENV[name]
        ENV[name] = clean.call(value) if value
        [name, value]
      end
    end

    def save
      # Tests run in a random order, and those of one name must get the same numbers every time.
      tests = @tests.sort_by { |test| test.first(3) }.map do |file, _, _, names, status, is_suite|
        %({"file":#{quote(file)},"names":[#{names.map { |name| quote(name) }.join(',')}],"status":"#{status}","isSuite":#{is_suite}})
      end
      File.binwrite("#{@path}.part", %({"runner":"#{@runner}","finished":#{@finished},"tests":[#{tests.join(',')}]}))
      File.rename("#{@path}.part", @path)
    rescue StandardError
      # The tests' own outcome must not depend on us.
    end

    def quote(text)
      %("#{text.to_s.dup.force_encoding('UTF-8').scrub.gsub(/["\\\x00-\x1f]/) { |char| format('\u%04x', char.ord) }}")
    end
  end

  module MinitestReporter
    def start(*)
      @steplamp = Results.start('minitest')
      super
    end

    def record(result)
      # Before Minitest 5.11, the result is the test itself.
      owner, location =
        result.respond_to?(:klass) ? [result.klass, result.source_location] : [result.class, result.method(result.name).source_location]
      status = result.skipped? ? 'skipped' : result.passed? ? 'passed' : 'failed'
      # A spec's tests are numbered, so adding one would rename those after it.
      @steplamp&.add(location, [owner, result.name.to_s.sub(/\Atest_\d{4}_/, '')], status)
      super
    end

    def report(*)
      @steplamp&.close
      super
    end
  end

  module TestUnitMediator
    def run(*)
      results = Results.start('test-unit')
      return super unless results

      faults = Hash.new { |all, name| all[name] = [] }
      add_listener(::Test::Unit::TestResult::FAULT) { |fault| faults[fault.test_name] << fault.label }
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        location = test.method(test.method_name).source_location
        results.add(location, [test.class.name, test.local_name.sub(/\Atest: /, '')], steplamp_status(faults.delete(test.name)))
      end
      super.tap do
        # What is left failed outside any test, as in a class's `startup`.
        faults.each { |name, labels| results.add_suite_failure([name]) if steplamp_status(labels) == 'failed' }
        results.close
      end
    end

    def steplamp_status(labels)
      labels = Array(labels) - ['Notification']
      labels.empty? ? 'passed' : (labels - %w[Omission Pending]).empty? ? 'skipped' : 'failed'
    end
  end

  module RSpecReporter
    def start(*)
      @steplamp = Results.start('rspec')
      super
    end

    def finish(*)
      return super unless @steplamp

      examples.each do |example|
        names = example.example_group.parent_groups.reverse.map(&:description) + [example.description]
        # A dry run reports every example as passed.
        status = example.execution_result.status.to_s
        status = 'skipped' if ::RSpec.configuration.dry_run? || !%w[passed failed].include?(status)
        file, line = example.metadata.values_at(:rerun_file_path, :line_number)
        @steplamp.add([file, line], names, status)
      end
      @steplamp.add_suite_failure if ::RSpec.world.respond_to?(:non_example_failure) && ::RSpec.world.non_example_failure
      @steplamp.close
      super
    end
  end

  LISTENERS = {
    'Minitest::CompositeReporter' => MinitestReporter,
    'Test::Unit::UI::TestRunnerMediator' => TestUnitMediator,
    'RSpec::Core::Reporter' => RSpecReporter
  }.freeze

  # Other Rubies trace only in a debug mode, and warn otherwise.
  if RUBY_ENGINE == 'ruby'
    name_of = Module.instance_method(:name)
    TracePoint.trace(:end) do |point|
      listener = LISTENERS[name_of.bind(point.self).call]
      point.self.send(:prepend, listener) if listener
    end
  end
end
