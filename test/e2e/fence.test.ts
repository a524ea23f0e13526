import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { approvedRun, bash, call, FOCUS_KEY, puppetProject, TRUSTING } from '../support/puppet.ts';
import { git, STEPLAMP, scratchDir, until, writeFiles } from '../support/scratch.ts';
import { claudeWithSettings } from '../support/wrapped-claude.ts';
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

  test.each(['/bin/bash', '/bin/zsh'])(
    'in %s, commands work as ever, and those in the background are fenced too',
    async (shell) => {
      const { project, model, app } = await fencedRun({
        settings: {
          permissions: { ...TRUSTING.permissions, additionalDirectories: ['~/lib'], deny: ['Bash(date:*)'] },
        },
        prepare: (project) => {
          writeFiles(project.home, { ...PERSONAL, 'lib/a.txt': 'start' });
          project.env.SHELL = shell;
        },
      });
      await model.does(bash('cd src'));
      expect(await model.does(bash(`echo "$SHELL in $(basename "$PWD")"; cd ..`))).toContain(`${shell} in src`);
      expect(await model.does(bash("cat <<'END'\nit's $literal\nEND\nexit 3"))).toMatch(/Exit code 3\s+it's \$literal/);
      expect(await model.does(bash('date'))).toContain('denied');
      await model.does(bash(save('lib/a.txt', 'edited')));
      expect(inHome(project, 'lib/a.txt')).toBe('edited');
      await model.does(bash(`node ${STEPLAMP} note later`));
      expect(project.run().notes).toEqual(['later']);

      await model.does(bash(`${save('Documents/tax.txt')}; touch src/tried`, { run_in_background: true }));
      await until(() => project.read('src/tried') !== undefined);
      expect(inHome(project, 'Documents/tax.txt')).toBe('mine');
      expect(app.screen()).not.toContain('No fence');
    },
  );

  test("the person's own commands are not fenced, nor are Claude's with no run", async () => {
    const { project, model, person } = await puppetProject({ files: { 'save.cjs': SAVE } });
    writeFiles(project.home, PERSONAL);
    const app = person.open([]);
    await person.sees('✓ guarded');
    await person.types('Save it');
    await model.does(bash(save('.tool/state', 'free')));
    expect(inHome(project, '.tool/state')).toBe('free');
    await model.does(call('start_run', { task: 'Fix it', pipeline: 'quick' }));
    await model.does(bash('ls'));
    await person.interrupts();
    app.write('!');
    await person.sees(/\n!\s/);
    app.write('echo typed > ~/Documents/tax.txt');
    await person.sees('echo typed >');
    app.write('\r');
    await until(() => inHome(project, 'Documents/tax.txt') === 'typed\n', app.screen);
  });

  test('what the person allows at another question is open to that call', async () => {
    const { project, model, person } = await puppetProject({ files: { 'save.cjs': SAVE } });
    writeFiles(project.home, PERSONAL);
    await project.cli(['new', 'Tidy', '--goal', 'Tidy up', '--step', 'Tidy', '--active']);
    const app = person.open([]);
    await person.sees('✓ guarded');
    await person.types('Go');
    await model.says(bash(`echo allowed > ~/Documents/tax.txt; ${save('.tool/state')}`));
    await person.sees('Allow this call?');
    app.write(FOCUS_KEY);
    await person.presses('a', 'a allow once');
    expect(await model.hears()).toContain('fence refused');
    expect([inHome(project, 'Documents/tax.txt'), inHome(project, '.tool/state')]).toEqual(['allowed\n', 'mine']);
  });

  test('a check cannot wipe the home folder, or ignored data that is too large to copy', async () => {
    const wipe = `for (const path of ['data', require('os').homedir() + '/Documents'])
  try { require('fs')['rm' + 'Sync'](path, { recursive: true }); } catch (error) { console.log(error.message); process.exitCode = 1; }`;
    const { project, model } = await fencedRun({
      files: { '.gitignore': 'data/\n', 'setup.cjs': `if (require('fs').existsSync('src/b.txt')) ${wipe}` },
      manifest: { checks: ['node setup.cjs'] },
      prepare: (project) => {
        writeFiles(project.home, PERSONAL);
        project.write({ 'data/huge.db': '' });
        truncateSync(join(project.root, 'data/huge.db'), 2 ** 31);
      },
    });
    await model.writes('src/b.txt', 'go');
    expect(await model.does(call('step_done'))).toMatch(/fence refused a write to \S+data.*steplamp fence --open/s);
    expect(await model.does(bash('node setup.cjs'))).toContain('fence refused');
    expect(statSync(join(project.root, 'data/huge.db')).size).toBe(2 ** 31);
    expect(inHome(project, 'Documents/tax.txt')).toBe('mine');
  });

  test("Claude's own sandbox keeps its commands, and a check is confined as they are", async () => {
    const { project, model, app } = await fencedRun({
      settings: { ...TRUSTING, sandbox: { enabled: true, failIfUnavailable: true } },
      manifest: { checks: [save('new.txt')] },
    });
    expect(await model.does(bash('echo "sandbox=$SANDBOX_RUNTIME" && echo right > src/a.txt'))).toContain('sandbox=1');
    expect(await model.does(call('step_done'))).toMatch(/fence refused a write to \S+new\.txt/);
    expect(existsSync(join(project.home, 'new.txt'))).toBe(false);
    expect(app.screen()).not.toContain('No fence');
  });

  test("Claude's own sandbox keeps data that is too large to copy read-only, until the person opens it", async () => {
    const { project, model, person, app } = await fencedRun({
      files: { 'save.cjs': SAVE, '.gitignore': '*.db\n' },
      settings: { ...TRUSTING, sandbox: { enabled: true, failIfUnavailable: true } },
    });
    const path = join(project.root, 'src/huge.db');
    // It arrives after Claude has read its settings.
    project.write({ 'src/huge.db': '' });
    truncateSync(path, 2 ** 31);
    await model.writes('src/a.txt', 'right');
    await person.untilRun(({ edits }) => edits.length > 0);
    const command = `echo "sandbox=$SANDBOX_RUNTIME"; ${save(path)}`;
    expect(await model.does(bash(command))).toMatch(/sandbox=1.*fence refused a write to \S+huge\.db/s);
    expect(statSync(path).size).toBe(2 ** 31);
    await model.says(bash(command));
    await person.sees('Open the fence?');
    if (!app.screen().includes('Esc Claude')) app.write(FOCUS_KEY);
    await person.presses('a', 'A open for this project');
    await model.hears();
    expect(project.read('src/huge.db')).toBe('lost');
  });

  test('a Claude that starts its commands some other way is not shown as fenced', async () => {
    const { model, person } = await fencedRun({
      prepare: ({ env }) => {
        env.STEPLAMP_CLAUDE = claudeWithSettings("(text) => text.replace('CLAUDE_CODE_SHELL', 'UNUSED')");
      },
    });
    await model.does(bash('true'));
    await person.sees('No fence: Claude Code does not');
  });
});

function withoutNamespaces(project) {
  const bin = scratchDir();
  writeFileSync(join(bin, 'bwrap'), '#!/bin/sh\necho "bwrap: no namespaces" >&2; exit 1', { mode: 0o755 });
  project.env.PATH = `${bin}:${project.env.PATH}`;
}

describe.skipIf(process.platform !== 'linux')('where bubblewrap does not work', () => {
  test('a run goes on, and the sidebar, doctor and the receipt say that it has no fence', async () => {
    const { project, model, person } = await approvedRun({ prepare: withoutNamespaces });
    await person.sees('No fence: bubblewrap does not');
    await model.does(bash('echo right > src/a.txt'));
    await model.says(call('step_done'));
    await person.untilRun(({ ended }) => ended);
    expect(JSON.stringify(await project.cli(['report']))).toContain('The fence is unavailable');
    expect((await project.cli(['doctor'])).checks).toContainEqual(
      expect.objectContaining({ check: 'fence', status: 'warning', detail: expect.stringContaining('no namespaces') }),
    );
  });

  test("a script that deletes git's folder loses neither the history nor the run", async () => {
    const { project, model, person } = await approvedRun({
      files: { 'clean.cjs': "require('fs')['rm' + 'Sync']('.g' + 'it', { recursive: true });" },
      prepare: withoutNamespaces,
    });
    const log = git(project.root, 'log');
    await model.does(bash('echo right > src/a.txt'));
    expect(await model.does(bash('node clean.cjs'))).toContain('steplamp has put it back');
    expect(git(project.root, 'log')).toBe(log);
    await model.says(call('step_done'));
    await person.untilRun(({ ended }) => ended);
  });

  test('"fence: required" starts no run', async () => {
    const { project } = await puppetProject({ files: { '.steplamp/config.yaml': 'fence: required' } });
    withoutNamespaces(project);
    const result = await project.cli(['run', 'Fix it', '--headless']);
    expect(result).toMatchObject({ exitCode: 1, error: expect.stringContaining('"fence: required", but bubblewrap') });
  });
});
