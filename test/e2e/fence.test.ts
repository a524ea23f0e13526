import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { approvedRun, bash, FOCUS_KEY } from '../support/puppet.ts';
import { writeFiles } from '../support/scratch.ts';
import { hasFence } from '../workspace/fence/support.ts';

/** Writes where its argument says, in a way that the judge cannot foresee. */
const SAVE = `const path = Buffer.from(process.argv[2], 'hex').toString();
require('fs')['write' + 'FileSync'](require('path').resolve(require('os').homedir(), path), process.argv[3] ?? 'lost');`;
const save = (path, text = 'lost') => `node save.cjs ${Buffer.from(path).toString('hex')} ${text}`;
const PERSONAL = { 'Documents/tax.txt': 'mine', '.tool/state': 'mine' };

const fencedRun = (options = {}) =>
  approvedRun({ files: { 'save.cjs': SAVE }, prepare: ({ home }) => writeFiles(home, PERSONAL), ...options });
const inHome = ({ home }, path) => readFileSync(join(home, path), 'utf8');

describe.skipIf(!hasFence)('with a fence', () => {
  test('a refusal tells Claude why, and the person can open the path once or for the project', async () => {
    const { project, model, person, app } = await fencedRun();
    const answers = async (command, key) => {
      await model.says(bash(command));
      await person.sees('Open the fence?');
      if (!app.screen().includes('Esc Claude')) app.write(FOCUS_KEY);
      await person.presses(key, 'A open for this project');
      return model.hears();
    };
    const tax = save('Documents/tax.txt', 'new');
    expect(await model.does(bash(tax))).toMatch(/fence refused a write to \S+Documents\/tax.txt.*same command again/s);
    expect(inHome(project, 'Documents/tax.txt')).toBe('mine');
    await answers(tax, 'a');
    expect(inHome(project, 'Documents/tax.txt')).toBe('new');
    expect(await model.does(bash(`${save('Documents/tax.txt')} 2>&1 | tail -20`))).toContain('fence refused');

    await model.does(bash(save('.tool/state', 'one')));
    await answers(save('.tool/state', 'one'), 'A');
    await model.does(bash(save('.tool/other', 'two')));
    expect([inHome(project, '.tool/state'), inHome(project, '.tool/other')]).toEqual(['one', 'two']);
    expect(await project.cli(['fence'])).toMatchObject({ state: 'on', opened: [join(project.home, '.tool')] });
    await project.cli(['fence', '--close', join(project.home, '.tool')]);
    await model.does(bash(save('.tool/state')));
    expect([inHome(project, '.tool/state'), inHome(project, 'Documents/tax.txt')]).toEqual(['one', 'new']);
  });
});
