import type { Argv } from '../../engine/manifest.ts';
import { isIgnored } from '../../judge/paths/ignored.ts';
import { readPackageJson } from '../package-json.ts';
import type { Folder } from './folder.ts';
import { isPythonProject, pythonTools, waysToRun } from './python.ts';
import type { Ecosystem } from './tools.ts';

interface Conventions {
  isProject(folder: Folder): boolean;
  /** Its usual checks, best first. One with no quoted word may be written as a string. */
  commands(folder: Folder): (Argv | string | false | undefined)[];
}

const GRADLE = ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];
const DOTNET = /\.(?:slnx?|[cf]sproj)$/;

/** What each ecosystem's projects run, where neither CI nor a task says. */
export const ECOSYSTEMS: Record<Ecosystem, Conventions> = {
  js: { isProject: (folder) => folder.has('package.json', 'deno.json', 'deno.jsonc'), commands: javascript },
  python: {
    isProject: isPythonProject,
    commands: (folder) => pythonTools(folder).flatMap((argv) => waysToRun(folder, argv)),
  },
  go: {
    isProject: (folder) => folder.has('go.mod'),
    commands: (folder) => [
      'go test ./...',
      folder.upward().some((each) => each.files(/^\.golangci\./).length > 0) && 'golangci-lint run',
      'go vet ./...',
    ],
  },
  rust: {
    isProject: (folder) => folder.has('Cargo.toml'),
    commands: (folder) => {
      const all = /^\[workspace\]/m.test(folder.text('Cargo.toml')) ? ' --workspace' : '';
      return [`cargo test${all}`, folder.has('clippy.toml', '.clippy.toml') && `cargo clippy${all}`];
    },
  },
  jvm: {
    isProject: (folder) => folder.has('pom.xml', 'build.sbt', ...GRADLE),
    commands: (folder) => [
      folder.has('pom.xml') && `${folder.has('mvnw') ? './mvnw' : 'mvn'} --batch-mode test`,
      folder.has('build.sbt') && 'sbt test',
      folder.has(...GRADLE) && `${folder.has('gradlew') ? './gradlew' : 'gradle'} test`,
    ],
  },
  ruby: {
    isProject: (folder) => folder.has('Gemfile'),
    commands: (folder) => [
      (folder.has('.rspec') || folder.text('Gemfile').includes('rspec')) && 'bundle exec rspec',
      folder.has('test') &&
        (folder.has('bin/rails') ? 'bin/rails test' : folder.has('Rakefile') && 'bundle exec rake test'),
      folder.has('.rubocop.yml') && 'bundle exec rubocop',
    ],
  },
  php: {
    isProject: (folder) => folder.has('composer.json'),
    commands: (folder) => [
      folder.text('composer.json').includes('"pestphp/pest"')
        ? 'vendor/bin/pest'
        : folder.files(/^phpunit\b.*xml/).length > 0 && 'vendor/bin/phpunit',
      folder.files(/^\.?phpcs\b.*xml/).length > 0 && 'vendor/bin/phpcs',
      folder.text('composer.json').includes('"laravel/pint"') && 'vendor/bin/pint --test',
      folder.files(/^phpstan\b.*neon/).length > 0 && 'vendor/bin/phpstan analyse',
      folder.files(/^psalm\.xml/).length > 0 && 'vendor/bin/psalm',
    ],
  },
  elixir: {
    isProject: (folder) => folder.has('mix.exs'),
    commands: (folder) => [
      'mix test',
      folder.text('mix.exs').includes(':credo') && 'mix credo',
      folder.has('.formatter.exs') && 'mix format --check-formatted',
    ],
  },
  cmake: { isProject: (folder) => /^\s*project\s*\(/im.test(folder.text('CMakeLists.txt')), commands: cmake },
  dotnet: {
    isProject: (folder) => folder.files(DOTNET).length > 0,
    commands: (folder) => {
      const [solution] = folder.files(/\.slnx?$/);
      const hasTests = solution
        ? /test|spec/i.test(folder.text(solution))
        : /Test\.Sdk|xunit|nunit|mstest/i.test(folder.text(...folder.files(DOTNET)));
      // With several such files in a folder, dotnet wants one named.
      return [
        hasTests && [
          'dotnet',
          'test',
          ...(folder.files(DOTNET).length > 1 ? [solution ?? folder.files(DOTNET)[0] ?? ''] : []),
        ],
      ];
    },
  },
  swift: {
    isProject: (folder) => folder.has('Package.swift'),
    commands: (folder) => [folder.has('Tests') && 'swift test'],
  },
  dart: {
    isProject: (folder) => folder.has('pubspec.yaml'),
    commands: (folder) => {
      const program = folder.text('pubspec.yaml').includes('sdk: flutter') ? 'flutter' : 'dart';
      return [folder.has('test') && `${program} test`, `${program} analyze`];
    },
  },
};

function javascript(folder: Folder): (string | false)[] {
  const json = readPackageJson(folder.path);
  if (!json) return folder.has('deno.json', 'deno.jsonc') ? ['deno test', 'deno lint'] : [];
  // With only references in its settings, tsc checks nothing unless it builds them.
  const hasFiles = folder.has('tsconfig.json') && !/"files": *\[\s*\]/.test(folder.text('tsconfig.json'));
  const hasTypeScript = 'typescript' in { ...json.dependencies, ...json.devDependencies };
  return [
    hasFiles &&
      hasTypeScript &&
      !folder.has('pnpm-workspace.yaml') &&
      json.workspaces.length === 0 &&
      `${folder.dir === '.' ? '' : 'npx '}tsc --noEmit`,
  ];
}

/** ctest runs what was built last, so the check has to build first. */
function cmake(folder: Folder): Argv[] {
  const lists = folder.text('CMakeLists.txt', 'test/CMakeLists.txt', 'tests/CMakeLists.txt');
  if (!/enable_testing\s*\(|include\s*\(\s*CTest|add_test\s*\(/i.test(lists)) return [];
  const usual = ['build', '_build', 'out', 'cmake-build-debug'];
  const build =
    usual.find((name) => folder.has(`${name}/CMakeCache.txt`)) ??
    usual.find((name) => isIgnored(folder.root, folder.at(`${name}/CMakeCache.txt`).dir, false)) ??
    'build';
  const switches = [...lists.matchAll(/option\s*\(\s*(\w*(?:BUILD|ENABLE)_TEST(?:S|ING)?)\s+"[^"]*"\s+OFF/gi)]
    .slice(0, 1)
    .map(([, name]) => ` -D${name}=ON`);
  return [
    [
      'sh',
      '-c',
      `cmake -S . -B ${build}${switches.join('')} && cmake --build ${build} && ctest --test-dir ${build} --output-on-failure`,
    ],
  ];
}
