import type { Concern } from '../ruling.ts';

/** A program that starts the command in its arguments. */
export interface Wrapper {
  match: string[];
  valued?: string;
  /** Operands of its own that come before the command. */
  skip?: number;
  /** Flags after which the command comes, however many operands are before them. */
  after?: string;
  /** Flags with which it starts nothing. */
  unless?: string;
  /** Flags whose value is shell text, and flags whose value is the folder to start in. */
  script?: string;
  folder?: string;
  /** Flags that pick a member of the workspace to start in. */
  member?: string;
  /** Flags whose value is a file that it writes. */
  outputs?: string;
  /** Hands its arguments to a shell as one text. */
  joins?: boolean;
  /** The command runs in a container or on another machine. */
  isElsewhere?: boolean;
  concern?: Concern;
  /** Tried on the arguments, joined by spaces. */
  concernUnless?: RegExp;
  /** Goes in front of a command in the tests. */
  example: string;
}

const AS_ROOT: Concern = {
  rule: 'system.sudo',
  class: 'high_risk',
  reason: 'Runs with the rights of another user. Do it as yourself, or ask the person to run it.',
};
const REMOTE: Concern = {
  rule: 'network.remote',
  class: 'external_facing',
  reason: 'Runs a command on another machine.',
};
const TYPES_AS_PERSON: Concern = {
  rule: 'guard.keys',
  class: 'high_risk',
  verdict: 'block',
  reason:
    "Types into a pane that may be the person's. Start a tmux session with a name of your own, and give it to -t.",
};
export const CONTAINER_FLAGS =
  '-e|--env|--env-file|-u|--user|-w|--workdir|-v|--volume|--mount|-p|--publish|--name|--network|--platform|--entrypoint|--index|-l|--label|-m|--memory|--cpus|--add-host|--restart';

export const WRAPPERS: Wrapper[] = [
  {
    match: ['sudo|doas|pkexec|run0'],
    valued: '-u|-g|-p|-h|-C|--user|--group',
    folder: '-D',
    concern: AS_ROOT,
    example: 'sudo -u app',
  },
  { match: ['su|runuser'], skip: 2, script: '-c|--command', concern: AS_ROOT, example: 'su app -c' },
  { match: ['env'], valued: '-u|--unset', script: '-S|--split-string', folder: '-C|--chdir', example: 'env -u A B=1' },
  { match: ['command|builtin'], unless: '-v|-V', example: 'command' },
  { match: ['wsl'], valued: '-d|--distribution|-u|--user', folder: '--cd', example: 'wsl.exe -d Ubuntu -e' },
  { match: ['cmd /c|/C'], joins: true, example: 'cmd.exe /c' },
  { match: ['exec'], valued: '-a', example: 'exec' },
  {
    match: ['nohup|setsid|unbuffer|chronic|busybox|caffeinate|cross-env|corepack|noglob|arch|rlwrap|proxychains|shx'],
    example: 'nohup',
  },
  { match: ['time'], valued: '-f', outputs: '-o|--output', example: '/usr/bin/time -f %e' },
  { match: ['nice|ionice|stdbuf'], valued: '-n|-c|-i|-o|-e', example: 'nice -n 5' },
  { match: ['timeout|taskset|chrt'], valued: '-s|-k|--signal|--kill-after', skip: 1, example: 'timeout -k 1 30' },
  { match: ['flock'], valued: '-w|-E', skip: 1, script: '-c', example: 'flock -n /tmp/lock' },
  {
    match: ['strace|ltrace|valgrind|xvfb-run|unshare|fakeroot'],
    valued: '-e|-p|-s',
    outputs: '-o|--log-file',
    example: 'strace -f -e open',
  },
  { match: ['script'], skip: 1, script: '-c|--command', example: 'script -q /dev/null' },
  { match: ['watch'], valued: '-n|--interval', joins: true, example: 'watch -n 5' },
  {
    match: [
      'tmux send-keys|send|paste-buffer|pasteb',
      'zellij action write|write-chars|send-keys',
      'wezterm cli send-text',
    ],
    valued: '-t|-N|--pane-id',
    joins: true,
    concern: TYPES_AS_PERSON,
    // Typing into a session with a name of its own is allowed, since Claude most likely started it.
    concernUnless: /^(?!.*\b(?:approve|C-q|F2)\b).*(?:^| )-t ?[a-z]/i,
    example: 'tmux send-keys -t job',
  },
  {
    match: ['tmux new|new-session|new-window|neww|split-window'],
    valued: '-s|-t|-n|-c|-x|-y|-e',
    joins: true,
    example: 'tmux new -d -s job',
  },
  {
    match: ['watchexec|entr'],
    valued: '-e|--exts|-w|--watch|-i|--ignore|-f|--filter|--debounce',
    joins: true,
    example: 'watchexec -e ts --',
  },
  {
    match: ['nodemon -x|--exec'],
    valued: '-e|--ext|-w|--watch|-i|--ignore',
    script: '-x|--exec',
    example: 'nodemon --exec',
  },
  { match: ['screen'], valued: '-S', example: 'screen -dmS job' },
  {
    match: ['npx|bunx|pnpx', 'npm exec|x', 'pnpm|yarn exec|dlx', 'bun x'],
    valued: '-p|--package|--filter|-F|--workspace|-w',
    member: '--filter|-F|--workspace',
    script: '-c|--call',
    folder: '-C|--dir|--prefix',
    example: 'npx -y -p tools',
  },
  { match: ['coverage run'], valued: '--source|--include|--omit|--rcfile|--data-file', example: 'coverage run -m' },
  { match: ['lerna|nx exec'], valued: '--scope|--ignore|--since|--concurrency', joins: true, example: 'lerna exec --' },
  { match: ['yarn workspace *'], example: 'yarn workspace api' },
  {
    match: ['dotenv run', 'dotenvx|doppler|op|infisical|railway run', 'dotenv|dotenv-cli|env-cmd'],
    valued: '-e|-f|-v|-c|-p|--env-file|--env|--config|--project',
    example: 'dotenv -e .env --',
  },
  {
    match: ['uv|poetry|pipenv|pdm|hatch|rye|pixi|pipx|conda|mamba|micromamba run', 'uv tool run', 'uvx'],
    valued: '--with|--from|--python|-p|--group|--extra|--package|--project|--env-file|--spec|-n|--name|-e',
    folder: '--directory',
    example: 'uv run --with rich',
  },
  { match: ['bundle|rbenv|pyenv|asdf|composer|opam|stack|cabal exec', 'spring', 'xcrun'], example: 'bundle exec' },
  { match: ['direnv|aws-vault|mise|nvm|fnm|chamber exec', 'rustup run'], skip: 1, example: 'aws-vault exec prod --' },
  { match: ['nix-shell'], skip: 9, script: '--run|--command', example: 'nix-shell -p git --run' },
  { match: ['nix develop|shell'], after: '-c|--command', example: 'nix shell nixpkgs#git --command' },
  { match: ['guix shell|environment', 'flox activate'], after: '--', example: 'guix shell git --' },
  {
    match: [
      'docker|podman|nerdctl|docker-compose|podman-compose exec',
      'docker|podman compose|container exec',
      'docker|podman compose run',
      'docker-compose run',
    ],
    valued: CONTAINER_FLAGS,
    skip: 1,
    isElsewhere: true,
    example: 'docker compose exec -T db',
  },
  {
    match: ['kubectl|oc exec'],
    valued: '-n|--namespace|-c|--container|--context',
    skip: 1,
    isElsewhere: true,
    concern: REMOTE,
    example: 'kubectl exec -it api -n prod --',
  },
  {
    match: ['heroku run'],
    valued: '-a|--app',
    joins: true,
    isElsewhere: true,
    concern: REMOTE,
    example: 'heroku run -a shop',
  },
  {
    match: ['ssh|autossh|mosh'],
    valued: '-i|-p|-o|-l|-F|-J|-L|-R|-D|-E|-c|-b|-S|-W',
    unless: '-V|-G',
    skip: 1,
    joins: true,
    isElsewhere: true,
    concern: REMOTE,
    // `ssh git@github.com` only tests the login, and runs nothing.
    concernUnless: /(?:^| )git@[\w.-]+$/,
    example: 'ssh -p 22 web.example.com',
  },
  {
    match: ['pdsh|pssh|parallel-ssh|clush'],
    valued: '-w|-h|-H|-l|-g|-t|-x',
    joins: true,
    isElsewhere: true,
    concern: REMOTE,
    example: 'pdsh -w web1,web2',
  },
  {
    match: ['vagrant ssh -c|--command'],
    skip: 2,
    script: '-c|--command',
    isElsewhere: true,
    example: 'vagrant ssh -c',
  },
  { match: ['sshpass'], valued: '-p|-f', example: 'sshpass -p word' },
];
