import type { Family } from './rule.ts';

export const COMPILED: Family = {
  name: 'Go, Rust, JVM and .NET',
  rules: [
    {
      id: 'go.modules',
      class: 'reversible_write',
      match: ['go get', 'go mod edit|init'],
      edits: 'go.mod',
      reason: 'Changes the dependencies in go.mod.',
      examples: ['go get example.com/lib@v1'],
    },
    {
      id: 'rust.add',
      class: 'reversible_write',
      match: ['cargo add|remove|rm|upgrade|set-version'],
      edits: 'Cargo.toml',
      reason: 'Changes the dependencies in Cargo.toml.',
      examples: ['cargo add serde'],
    },
    {
      id: 'compiled.scaffold',
      class: 'reversible_write',
      match: [
        'cargo|mix|rails|nest|ng|uv|poetry|laravel new',
        'django-admin|manage.py startproject|startapp',
        'npm|pnpm|yarn|bun create *',
        'composer create-project *',
      ],
      writes: 'first',
      valued: '--template|--name',
      reason: 'Makes a new project in the folder that it names.',
      examples: ['cargo new tool'],
    },
    {
      id: 'compiled.read',
      class: 'read_only',
      match: [
        'go version|env|list|doc|vet',
        'cargo tree|metadata|search',
        'gofmt|goimports|staticcheck|shellcheck|hadolint|actionlint',
      ],
      reason: 'Only reports.',
      examples: ['go vet ./...'],
    },
    {
      id: 'jvm.tasks',
      class: 'reversible_write',
      match: ['gradle|gradlew|mvn|mvnw|sbt|ant|lein'],
      tasks: true,
      except: /MavenLocal|publishLocal/,
      valued: '-x|-p|-pl|-P|-f|--tests',
      reason: "Runs the project's build.",
      examples: ['./gradlew test --tests UsersTest', 'mvn -q verify'],
    },
    {
      id: 'compiled.build',
      class: 'reversible_write',
      match: ['go|cargo|dotnet|rustc|javac|gcc|clang|cc|cmake|swift|zig'],
      reason: 'Builds or tests on this machine.',
      examples: ['cargo test', 'dotnet publish -c Release'],
    },
  ],
};
