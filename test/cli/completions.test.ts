import { execFileSync, spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { STEPLAMP, scratchDir, writeFiles } from '../support/scratch.ts';
import { openTerminal } from '../support/terminal.ts';

const SHELLS = {
  bash: [['--norc'], 'source ../script'],
  zsh: [['-f'], 'autoload compinit; compinit -uD; eval "$(<../script)"'],
  fish: [['--no-config'], 'set -g fish_autosuggestion_enabled 0; source ../script'],
};

const TABS = [
  ['steplamp doc', 'steplamp doctor'],
  ['steplamp --side', 'steplamp --sidebar-width'],
  ['steplamp run task --plan', 'steplamp run task --plan-only'],
  ['steplamp run --pipeline bug', 'steplamp run --pipeline bugfix'],
  ['steplamp new title --step a --ste', 'steplamp new title --step a --step'],
  ['steplamp validate --manifest sco', 'steplamp validate --manifest scope.yaml'],
  ['steplamp gate APP', 'steplamp gate APPROVE'],
  ['steplamp interrupt rep', 'steplamp interrupt report_status'],
];

test.for(Object.keys(SHELLS))('Tab completes in %s', async (shell, { skip }) => {
  skip(spawnSync(shell, ['--version']).status !== 0, `${shell} is not installed`);
  const home = scratchDir({ 'work/scope.yaml': '' });
  writeFiles(home, { script: execFileSync(process.execPath, [STEPLAMP, 'completions', shell]) });
  const [args, load] = SHELLS[shell];
  const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8' };
  const terminal = openTerminal([shell, ...args], { cwd: `${home}/work`, env, columns: 250 });
  await terminal.waitFor(/[#$%>]$/m);
  const define = shell === 'fish' ? 'function steplamp; end' : 'steplamp() { :; }';
  terminal.write(`${define}; ${load}; echo is' 'loaded\r`);
  await terminal.waitFor(/is loaded\n.*[#$%>]$/m);
  for (const [typed, completed] of TABS) {
    terminal.write(`\x15${typed}\t`);
    expect(await terminal.waitFor(completed, 20_000)).not.toMatch(/error|not found|invalid/i);
  }
  terminal.write('\x15exit\r');
  await terminal.exited;
});
