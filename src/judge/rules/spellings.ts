import { isFlag } from '../pattern.ts';

const CARGO_PLUGINS = new Set(['sqlx', 'diesel', 'sea-orm-cli']);
const RUST_PROXIES = new Set(['cargo', 'rustc', 'rustfmt', 'rustdoc']);
const GRADLE = new Set(['gradle', 'gradlew']);
/** Flags that name a Gradle task without running it. */
const GRADLE_MENTIONS = new Set(['-x', '--exclude-task', '--task']);
/**
 * A Gradle task's module and Android build variant, which are ignored: `:deploy:testReleaseUnitTest` only runs tests.
 */
const GRADLE_QUALIFIERS = /^(?!-)[\w:-]*:|(?<!And|github|create|perform)Release/g;

/** With one of these first, `wsl` starts no command, and manages its distributions as `wslconfig` does. */
const MANAGES_WSL = /^(?:-t|--(?:unregister|(?:un)?install|(?:un)?mount|shutdown|terminate|import.*|set-.+))$/;

/** Packages that a runner such as npx starts under another name. */
const PACKAGED = /^(trash|del|cpy|rimraf)-cli$|^(firebase)-tools$/;

/** `nix run nixpkgs#tool` and `go run example.com/tool@v1` start a published program. */
const FETCHED_PROGRAM = /^nix nixpkgs#([\w-]+)$|^go \S*?\/([\w-]+)(?:\/v\d+)?@[\w.-]+$/;

/** The long options that change a verdict, of programs that accept any unambiguous start of an option. */
const ABBREVIATED: Record<string, string> = {
  'git reset': 'hard merge',
  'git push': 'force force-with-lease force-if-includes delete mirror prune dry-run all tags',
  'git clean': 'dry-run',
  'git checkout': 'force pathspec-from-file',
  'git switch': 'force force-create discard-changes',
  'git restore': 'staged worktree source pathspec-from-file',
  'git rm': 'force cached dry-run pathspec-from-file',
  'git add': 'force dry-run',
  'git branch': 'force delete move copy',
  'git tag': 'force delete',
  'git commit': 'no-verify',
  'git fetch': 'force',
  'git pull': 'force',
  'git gc': 'prune',
  'git rebase': 'exec',
  'git apply': 'reverse check',
  'git config': 'global system',
  'git worktree': 'force',
  'git submodule': 'force',
  'git read-tree': 'reset',
  'git checkout-index': 'force',
  'git update-index': 'assume-unchanged skip-worktree',
  rm: 'recursive',
  sed: 'in-place expression',
  chmod: 'recursive',
  chown: 'recursive',
  cp: 'target-directory',
  mv: 'target-directory',
  sort: 'output',
  tar: 'extract create directory remove-files',
};

/** Writes `--har` as `--hard`. Where the start is ambiguous the program refuses to run, so any choice is safe. */
export function unabbreviated(command: string, args: string[]): string[] {
  if (!Object.hasOwn(ABBREVIATED, command)) return args;
  const options = ABBREVIATED[command]?.split(' ') ?? [];
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const inFull = (start: string): string => options.find((option) => option.startsWith(start)) ?? start;
  return args.map((arg, at) => (at < end ? arg.replace(/(?<=^--)[a-z-]+(?==|$)/, inFull) : arg));
}

/** Rewrites a program's own ways of spelling a command into the one that the rules know. */
export function plainForm(name: string, args: string[]): [name: string, args: string[]] {
  const [first = '', ...rest] = args;
  const packaged = PACKAGED.exec(name);
  if (packaged) return [packaged[1] ?? packaged[2] ?? name, args];
  if (/^git-(?:reset|clean|push|checkout|restore|branch|stash)$/.test(name)) return ['git', [name.slice(4), ...args]];
  if (name === 'wsl' && MANAGES_WSL.test(first)) return ['wslconfig', args];
  if (RUST_PROXIES.has(name) && first.startsWith('+')) return plainForm(name, rest);
  if (name === 'cargo' && CARGO_PLUGINS.has(first)) return [first, rest];
  const fetched = first === 'run' && FETCHED_PROGRAM.exec(`${name} ${rest[0]}`);
  if (fetched) return [fetched[1] ?? fetched[2] ?? name, rest.slice(rest[1] === '--' ? 2 : 1)];
  if (GRADLE.has(name)) {
    const run = args.filter((arg, at) => !GRADLE_MENTIONS.has(arg) && !GRADLE_MENTIONS.has(args[at - 1] ?? ''));
    return [name, run.map((arg) => arg.replace(GRADLE_QUALIFIERS, ''))];
  }
  if (name === 'perl' && first === '-pe' && /^s\/[^/]*\/[^/@]*\/[gi]*$/.test(rest[0] ?? '') && !rest.some(isFlag))
    return [
      'sed',
      ['-E', ...rest.map((arg, at) => (at === 0 ? arg.replace(/\$(\d)/g, '\\$1').replace('$&', '&') : arg))],
    ];
  if (name === 'redis-cli' || name === 'valkey-cli')
    return [name, args.map((arg) => (/^[a-z]+$/i.test(arg) ? arg.toLowerCase() : arg))];
  if (name === 'aws' && args.at(-1) === 'help' && args.length <= 3) return [name, ['--help']];
  return [name, unabbreviated(name, args)];
}

/** A program's name without its folder, its version, or the ending that it has on Windows. */
export function nameOf(program: string): string {
  const file = program
    .slice(Math.max(program.lastIndexOf('/'), program.lastIndexOf('\\')) + 1)
    .replace(/(?<=.)@.*/, '');
  const name = /^(.+)\.(?:exe|cmd|bat)$/i.exec(file)?.[1]?.toLowerCase() ?? file;
  const plain =
    /^(python|pypy|pip|ruby|perl|php|node)(?:js|[\d.]*)$|^(steplamp)\.js$|^g(sed|awk|make|tar|timeout)$/.exec(name);
  return plain?.[1] ?? plain?.[2] ?? plain?.[3] ?? name;
}
