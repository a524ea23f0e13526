import { expect, test } from 'vitest';
import { isAlive } from '../../src/terminal/processes/table.ts';
import { inTmux, inZellij, isInstalled } from '../support/multiplexers.ts';
import { until } from '../support/scratch.ts';
import { isStopped, openApp } from './support.ts';

test.for([
  ['tmux', inTmux, '^Q', '\x11'],
  ['zellij', inZellij, 'F2', '\x1bOQ'],
])(
  'inside %s, the keys in the footer, pasting, drawing and resizing work',
  async ([name, inside, label, key], { skip }) => {
    skip(!isInstalled(name), `${name} is not installed`);
    const app = await openApp({ around: (command, dir) => inside(dir, command) });
    await app.waitFor(`${label} sidebar ^\\ halt`);

    app.print('\r\n\x1b[31m漢字 🚀\x1b[m end');
    await app.waitFor(/漢字 🚀 end/);
    const row = app.term.buffer.active.getLine(1);
    expect([row.getCell(0).getFgColor(), row.getCell(84).getChars()]).toEqual([1, '│']);
    const typed = '\x1b[200~oné\rtwo\x1b[201~';
    app.write(typed);
    await until(app.input);
    expect(await app.settledInput()).toBe(typed);

    app.resize(140, 35);
    await until(() => app.sizes().includes('98x34'), app.sizes);
    app.write(key);
    await app.waitFor('sidebar has focus');
    app.write('\x1c');
    await until(() => isStopped(app.childPid()), app.screen);
    await app.call('void setTimeout(() => host.quit(0))');
    await app.exited;
    expect(isAlive(app.childPid())).toBe(false);
  },
);
