# Run with the names that code requires, this prints the installed gem that holds each.
# Preloaded in a copy of the project, it hides the gems in STEPLAMP_HIDDEN_MODULES.

if $PROGRAM_NAME == __FILE__
  # Every Ruby has these, though they are ordinary gems.
  bundled = %w[debug matrix minitest net-ftp net-imap net-pop net-smtp power_assert prime racc rake rbs rexml rss test-unit]
  begin
    require 'bundled_gems'
    bundled += Gem::BUNDLED_GEMS::SINCE.keys
  rescue LoadError, NameError
    # Before Ruby 3.3, the rest were in the standard library.
  end
  standard = RbConfig::CONFIG.values_at('rubylibdir', 'rubyarchdir')

  ARGV.each do |feature|
    next if standard.product(Gem.suffixes).any? { |dir, suffix| File.file?("#{dir}/#{feature}#{suffix}") }
    spec = Gem::Specification.find_by_path(feature)
    next if spec.nil? || spec.default_gem? || bundled.include?(spec.name)
    # After the gem come all that bring it with them.
    names = [spec.name]
    names.each do |name|
      askers = Gem::Specification.select { |other| other.runtime_dependencies.any? { |each| each.name == name } }
      names.concat(askers.map(&:name).uniq - names)
    end
    puts ['gem', feature, *names].join(' ')
  end
elsif defined?(Gem)
  hidden = ENV.fetch('STEPLAMP_HIDDEN_MODULES', '').split
  Gem::Specification.prepend(Module.new do
    define_method(:activate) { hidden.include?(name) ? raise(LoadError, "cannot load such file -- #{name}") : super() }
  end)
end
