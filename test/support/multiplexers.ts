import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const isInstalled = (program) => spawnSync(program, ['-V']).status === 0;

/** The command that runs `argv` in a tmux of its own, with `sidebar` in a second pane if given, and `hidden` in other windows. */
export function inTmux(dir, argv, sidebar, hidden = []) {
  const options = ['status off', 'escape-time 0', 'exit-unattached on'].map((option) => [
    'set',
    '-g',
    ...option.split(' '),
  ]);
  const split = sidebar ? [['split-window', '-hd', '-l', String(sidebar.width - 1), ...sidebar.argv]] : [];
  const commands = [
    ['new-session', ...argv],
    ...options,
    ...split,
    ...hidden.map((each) => ['new-window', '-d', ...each]),
  ];
  const client = ['tmux', '-S', join(dir, 'tmux'), '-f', '/dev/null', '-u', '-T', 'RGB,sync'];
  return [...client, ...commands.flatMap((command) => [...command, ';']).slice(0, -1)];
}

/** The same for zellij, with its default keys. */
export function inZellij(dir, argv, sidebar) {
  const pane = (args, more) =>
    `pane ${more} borderless=true close_on_exit=true command="env" { args ${args.map((arg) => JSON.stringify(arg)).join(' ')}; }`;
  const panes = [pane(argv, 'focus=true'), ...(sidebar ? [pane(sidebar.argv, `size=${sidebar.width}`)] : [])];
  const [layout, config] = [join(dir, 'layout.kdl'), join(dir, 'config.kdl')];
  writeFileSync(layout, `layout {\npane split_direction="vertical" {\n${panes.join('\n')}\n}\n}\n`);
  writeFileSync(
    config,
    'show_startup_tips false\nshow_release_notes false\nsession_serialization false\non_force_close "quit"\n',
  );
  return ['env', `ZELLIJ_SOCKET_DIR=${dir}`, `TMPDIR=${dir}`, 'zellij', '--config', config, '--layout', layout];
}
