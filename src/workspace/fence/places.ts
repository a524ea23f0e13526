import { existsSync, readdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { followLinks } from '../../judge/paths/disk.ts';
import { readText } from '../../store/files.ts';

/** Whether commands may write at a path and below it. The deepest rule decides. Paths have their symlinks followed. */
export type Rules = Map<string, 'open' | 'closed'>;

/** The system's own folders, which its permissions protect. Everything else at the top may be a person's. */
const SYSTEM =
  /^(?:s?bin|boot|dev|etc|lib(?:x?32|64)?|nix|proc|run|snap|sys|tmp|usr|var|private|System|Library|cores)$/;
/** Folders inside the system's that hold people's files. */
const PERSONAL = ['/run/media', '/var/www', '/var/home', '/var/mnt'];
const TEMP = ['/tmp', '/var/tmp', '/dev/shm'];
const PACKAGE_PREFIXES = ['/opt/homebrew', '/home/linuxbrew'];

/** Caches, and toolchains that can be installed again. */
const OPEN_IN_HOME = `
  .cache .npm .node-gyp .pnpm-store .yarn .bun .deno .nvm .volta .asdf .electron-gyp .cargo .rustup go/pkg go/bin
  .gradle .m2 .ivy2 .sbt .konan .android .nuget .dotnet .templateengine .gem .bundle .composer .pub-cache .dart-tool
  .mix .hex .stack .cabal .opam .ccache .conan2 .pyenv .rbenv .conda .virtualenvs .swiftpm .cocoapods .expo
  .docker/buildx .terraform.d/plugin-cache .ssh/known_hosts .gnupg/random_seed .gnupg/public-keys.d
  .local/share/pnpm .local/share/uv .local/share/virtualenvs .local/share/mise .local/share/NuGet .local/state/pnpm
  .config/go/telemetry .config/configstore Library/Caches Library/Developer Library/Logs Library/pnpm`
  .trim()
  .split(/\s+/);

/** The person's settings and credentials among those caches. */
const CLOSED_IN_HOME = `
  .cargo/config.toml .cargo/credentials.toml .gradle/gradle.properties .m2/settings.xml .gem/credentials
  .bundle/config .composer/auth.json .nuget/NuGet .android/debug.keystore`
  .trim()
  .split(/\s+/);

/** Variables that move a cache, a toolchain or the temporary folder. */
const OPEN_VARIABLES = `
  TMPDIR CLAUDE_CODE_TMPDIR XDG_RUNTIME_DIR XDG_CACHE_HOME npm_config_cache NPM_CONFIG_CACHE PNPM_HOME YARN_CACHE_FOLDER
  COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH GOCACHE GOMODCACHE CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME GRADLE_USER_HOME
  VIRTUAL_ENV CONDA_PREFIX PIP_CACHE_DIR UV_CACHE_DIR GEM_HOME NUGET_PACKAGES PUB_CACHE CCACHE_DIR`
  .trim()
  .split(/\s+/);

const DEPENDENCY_FOLDERS = ['node_modules', '.venv', 'venv', 'target'];

export function homeOf(env: NodeJS.ProcessEnv): string {
  return followLinks(env.HOME || homedir());
}

/** The paths that an environment brings into the rules, as it spells them. */
export function pathsIn(env: NodeJS.ProcessEnv): string[] {
  return [env.HOME || homedir(), tmpdir(), ...OPEN_VARIABLES.map((name) => env[name] ?? '')].filter(isAbsolute);
}

/** The rules for working in `root`, before anything that a run or a person adds. */
export function defaultRules(root: string, env: NodeJS.ProcessEnv): Rules {
  const home = homeOf(env);
  const rules: Rules = new Map([['/', 'closed']]);
  const set = (access: 'open' | 'closed', paths: string[]): void => {
    for (const path of paths) rules.set(followLinks(path), access);
  };
  const system = readdirSync('/').flatMap((name) => (SYSTEM.test(name) ? `/${name}` : []));
  const moved = OPEN_VARIABLES.flatMap((name) => (isAbsolute(env[name] ?? '') ? followLinks(env[name] ?? '') : []));
  set('open', [...system, ...TEMP, ...PACKAGE_PREFIXES.filter(existsSync)]);
  set(
    'open',
    [tmpdir(), ...moved].filter((path) => path !== home && path !== '/'),
  );
  // Folders beside a project such as /var/www/shop are probably the person's too, although /var is otherwise open.
  const top = ancestorsOf(followLinks(root)).findLast((dir) => rules.get(dirname(dir)) === 'open' && !rules.has(dir));
  set('closed', [home, ...PERSONAL, ...(top ? [top] : [])]);
  // Most of these do not exist, and following the links in each would be most of the work of planning a command.
  const setInHome = (access: 'open' | 'closed', names: string[]): void => {
    for (const name of names) {
      const path = `${home}/${name}`;
      rules.set(existsSync(`${home}/${name.split('/')[0]}`) ? followLinks(path) : join(path), access);
    }
  };
  setInHome('open', OPEN_IN_HOME);
  setInHome('closed', CLOSED_IN_HOME);
  set('open', placesOfCheckout(root));
  return rules;
}

/** A checkout with the folders that belong to it but may lie outside: git's own, and hoisted or linked dependencies. */
export function placesOfCheckout(root: string): string[] {
  const folders = [root, ...ancestorsOf(root).reverse()];
  const top = folders.findIndex((dir) => existsSync(join(dir, '.git')));
  const dependencies = folders
    .slice(0, Math.max(top, 0) + 1)
    .flatMap((dir) => DEPENDENCY_FOLDERS.map((name) => join(dir, name)))
    // A symlink in a cloned project must not open just any folder.
    .filter((path) => existsSync(path) && basename(followLinks(path)) === basename(path));
  return [root, ...dependencies, ...gitFolders(folders[top])];
}

/** From the top down, without the path itself. */
export function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [] : [...ancestorsOf(dirname(path)), dirname(path)];
}

export function accessAt(rules: Rules, path: string): 'open' | 'closed' {
  return rules.get(path) ?? (path === '/' ? 'closed' : accessAt(rules, dirname(path)));
}

/** Opens a path with all that is in it. */
export function openWhole(rules: Rules, path: string): void {
  for (const other of rules.keys()) if (path === '/' || isWithin(other, path)) rules.delete(other);
  rules.set(path, 'open');
}

/** In a linked worktree or a submodule, `.git` is a file that names the real folder. */
function gitFolders(top: string | undefined): string[] {
  if (top === undefined) return [];
  const dotGit = join(top, '.git');
  if (existsSync(join(dotGit, 'HEAD'))) return [dotGit];
  const own = resolve(top, /^gitdir: (.*)/.exec(readLink(dotGit))?.[1] ?? '.git');
  const shared = resolve(own, readLink(join(own, 'commondir')));
  return [own, shared].filter((dir) => existsSync(join(dir, 'HEAD')));
}

function readLink(file: string): string {
  return existsSync(`${file}/`) ? '' : (readText(file)?.trim() ?? '');
}
