const CARGO_PLUGINS = new Set(['sqlx', 'diesel', 'sea-orm-cli']);
const RUST_PROXIES = new Set(['cargo', 'rustc', 'rustfmt', 'rustdoc']);
const GRADLE = new Set(['gradle', 'gradlew']);
/** Their value is a task that is named and not run. */
const GRADLE_MENTIONS = new Set(['-x', '--exclude-task', '--task']);
/** A task's module and its Android build variant say nothing of what it does: `:deploy:testReleaseUnitTest`. */
const GRADLE_QUALIFIERS = /^(?!-)[\w:-]*:|(?<!And|github|create|perform)Release/g;

/** Packages that a runner such as npx starts under another name. */
const PACKAGED = /^(trash|del|cpy|rimraf)-cli$|^(firebase)-tools$/;

/** `nix run nixpkgs#tool` and `go run example.com/tool@v1` start a published program. */
const FETCHED_PROGRAM = /^nix nixpkgs#([\w-]+)$|^go \S*?\/([\w-]+)(?:\/v\d+)?@[\w.-]+$/;

/** Rewrites a program's own ways of spelling a command into the one that the rules know. */
export function plainForm(name: string, args: string[]): [name: string, args: string[]] {
  const [first = '', ...rest] = args;
  const packaged = PACKAGED.exec(name);
  if (packaged) return [packaged[1] ?? packaged[2] ?? name, args];
  if (RUST_PROXIES.has(name) && first.startsWith('+')) return plainForm(name, rest);
  if (name === 'cargo' && CARGO_PLUGINS.has(first)) return [first, rest];
  const fetched = first === 'run' && FETCHED_PROGRAM.exec(`${name} ${rest[0]}`);
  if (fetched) return [fetched[1] ?? fetched[2] ?? name, rest.slice(rest[1] === '--' ? 2 : 1)];
  if (GRADLE.has(name)) {
    const run = args.filter((arg, at) => !GRADLE_MENTIONS.has(arg) && !GRADLE_MENTIONS.has(args[at - 1] ?? ''));
    return [name, run.map((arg) => arg.replace(GRADLE_QUALIFIERS, ''))];
  }
  if (name === 'redis-cli' || name === 'valkey-cli')
    return [name, args.map((arg) => (/^[a-z]+$/i.test(arg) ? arg.toLowerCase() : arg))];
  if (name === 'aws' && args.at(-1) === 'help' && args.length <= 3) return [name, ['--help']];
  return [name, args];
}

/** A program's name without its folder or version. */
export function nameOf(program: string): string {
  const name = program.slice(program.lastIndexOf('/') + 1).replace(/(?<=.)@.*/, '');
  const plain =
    /^(python|pypy|pip|ruby|perl|php|node)(?:js|[\d.]*)$|^(steplamp)\.js$|^g(sed|awk|make|tar|timeout)$/.exec(name);
  return plain?.[1] ?? plain?.[2] ?? plain?.[3] ?? name;
}
