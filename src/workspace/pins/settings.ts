import { parsePackageJson } from '../package-json.ts';

/** A kind of file that decides which tests run, or how strict a check is. */
export interface Setting {
  files: RegExp;
  /**
   * The setting matters only for commands that run one of these tools. Omitted for test runners, which are often
   * wrapped.
   */
  tools?: string[];
  /** The part of the file that matters. By default, all of it. */
  part?(text: string): string;
}

const sections =
  (header: RegExp) =>
  (text: string): string =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => header.test(section))
      .map((section) => section.trim())
      .join('\n');

const lines =
  (pattern: RegExp) =>
  (text: string): string =>
    text
      .split('\n')
      .filter((line) => pattern.test(line))
      .join('\n');

const ifMentions =
  (pattern: RegExp) =>
  (text: string): string =>
    pattern.test(text) ? text : '';

const keys =
  (...names: string[]) =>
  (text: string): string => {
    const json = parsePackageJson(text);
    return names.map((name) => JSON.stringify(json?.[name]) ?? '').join('');
  };

const PYTHON_CHECKERS = ['ruff', 'mypy', 'pyright', 'flake8', 'pylint'];

/** `files` is matched against a file's name. */
export const SETTINGS: Setting[] = [
  { files: /^(?:vitest|jest|playwright|cypress|ava|karma|wdio)[.-](?:.*\.)?(?:config|conf|workspace|setup)\.\w+$/ },
  {
    files: /^(?:\.(?:mocharc|nycrc|c8rc|taprc|coveragerc|rspec)\b.*|setupTests\.\w+|\.?pytest\.(?:ini|toml)|tox\.ini)$/,
  },
  {
    files:
      /^(?:noxfile\.py|phpunit\.xml(?:\.dist)?|nextest\.toml|junit-platform\.properties|testng\.xml|.*\.runsettings)$/,
  },
  { files: /^vite\.config\.\w+$/, part: ifMentions(/\btest\s*:/) },
  { files: /^package\.json$/, part: keys('jest', 'mocha', 'ava', 'tap', 'c8', 'nyc') },
  { files: /^\.npmrc$/, part: lines(/script-shell|node-options|if-present|\bbail\b/) },
  {
    files: /^(?:pyproject\.toml|setup\.cfg|bunfig\.toml)$/,
    part: sections(/^\[(?:tool[.:])?(?:pytest|coverage|tox|test)\b/),
  },
  {
    files: /^(?:conftest|sitecustomize)\.py$/,
    part: ifMentions(/collect_ignore|def pytest_|pytest_plugins|autouse|skip|xfail|exit\(/),
  },
  // One focused test in a new file switches off every other file's.
  { files: /[._-](?:test|spec)\.[cm]?[jt]sx?$/, part: lines(/\b(?:it|test|describe)\.only\b|^\s*f(?:it|describe)\(/) },
  { files: /_test\.go$/, part: ifMentions(/^func TestMain\(/m) },
  { files: /^Cargo\.toml$/, part: lines(/^\s*(?:(?:doc)?test|autotests|harness|default-members)\s*=/) },
  {
    files: /^pom\.xml$/,
    part: lines(/<(?:skip\w*|maven\.test\.\S+|testFailureIgnore|exclude|excludedGroups|include)>/),
  },
  {
    files: /\.gradle(?:\.kts)?$/,
    part: lines(/ignoreFailures|excludeT(?:ests|ags)|includeTests|\benabled\s*=|onlyIf|exclude\W+\*/),
  },
  { files: /^tsconfig.*\.json$/, tools: ['tsc', 'vue-tsc', 'tsgo'] },
  { files: /^(?:eslint\.config\.|\.eslint(?:rc|ignore))/, tools: ['eslint'] },
  { files: /^package\.json$/, tools: ['eslint'], part: keys('eslintConfig', 'eslintIgnore') },
  { files: /^biome\.jsonc?$/, tools: ['biome'] },
  { files: /^(?:\.?ruff\.toml|\.?mypy\.ini|pyrightconfig\.json|\.flake8|\.?pylintrc)$/, tools: PYTHON_CHECKERS },
  {
    files: /^(?:pyproject\.toml|setup\.cfg)$/,
    tools: PYTHON_CHECKERS,
    part: sections(/^\[+(?:tool\.)?(?:ruff|mypy|pyright|flake8|pylint)/),
  },
  { files: /^\.golangci\./, tools: ['golangci-lint'] },
  { files: /^\.?clippy\.toml$/, tools: ['clippy'] },
  { files: /^\.rubocop.*\.yml$/, tools: ['rubocop'] },
  { files: /^Rakefile$/, tools: ['rake'] },
  { files: /^\.?justfile$/i, tools: ['just'] },
  { files: /^Taskfile\.ya?ml$/i, tools: ['task'] },
  { files: /^(?:turbo|nx)\.json$/, tools: ['turbo', 'nx'] },
];
