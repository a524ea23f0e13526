import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { flagsOf, nameOf } from '../../src/cli/verb.ts';
import { OPEN, VERBS } from '../../src/cli/verb-table.ts';
import { commandsIn } from '../../src/engine/shell-script.ts';
import { PAGES, tokensOf } from '../support/manual.ts';
import { REPO } from '../support/scratch.ts';

/** A word such as `NAME`, which the reader replaces. */
const PLACEHOLDER = /^[A-Z]+$/;

/** A command in a `sh` block is meant to be pasted. One in a sentence may leave out its arguments. */
function commandsOn(page) {
  return [
    ...tokensOf(page, 'code').filter(({ lang }) => lang === 'sh'),
    ...tokensOf(page, 'codespan').filter(({ text }) => /^(?:steplamp|npm) [^[<]*$/.test(text)),
  ].flatMap(({ type, text }) => commandsIn(text).map(({ words }) => ({ words, isWhole: type === 'code' })));
}

function faultsOfSteplamp(args, isWhole) {
  const named = VERBS.find((each) => nameOf(each) === args[0]);
  const verb = named ?? OPEN;
  const rest = args.slice(named ? 1 : 0, verb.passesOn && args.includes('--') ? args.indexOf('--') : undefined);
  const [faults, operands] = [[], []];
  while (rest.length > 0) {
    const word = rest.shift();
    const flag = flagsOf(verb).find(({ syntax }) => syntax.split(' ')[0] === word);
    const value = flag?.syntax.includes('<') ? rest.shift() : undefined;
    if (!word.startsWith('--')) operands.push(word);
    else if (!flag && word !== '--help') faults.push(`no option ${word}`);
    else if (value && flag.choices?.includes(value) === false && !PLACEHOLDER.test(value)) faults.push(`no ${value}`);
  }
  const declared = verb.syntax.split(' ').slice(1);
  const most = verb.syntax.includes('...') ? Number.POSITIVE_INFINITY : declared.length;
  if (operands.length > most && operands[0] !== 'ARGS') faults.push(named ? 'too many arguments' : 'no such command');
  if (isWhole && operands.length < declared.filter((each) => each.startsWith('<')).length)
    faults.push('too few arguments');
  return faults;
}

function faultsOfNpm([verb, script, ...args]) {
  if (verb !== 'run') return [];
  if (!(script in manifest.scripts)) return ['no such script'];
  const sections = script === 'bench' ? args.filter((name) => !PLACEHOLDER.test(name)) : [];
  return sections.filter((name) => !existsSync(join(REPO, `test/bench/${name}.bench.ts`))).map((name) => `no ${name}`);
}

function faultsOf({ words: [program, ...args], isWhole }) {
  return { steplamp: faultsOfSteplamp, npm: faultsOfNpm }[program]?.(args, isWhole) ?? [];
}

// The judge's page quotes other projects' scripts, such as `npm run db:reset`.
const isOurs = (page, { words }) => words[0] === 'steplamp' || page !== 'docs/judge.md';

test.each(PAGES)('every command in %s exists, with its options and arguments', (page) => {
  const faults = commandsOn(page)
    .filter((command) => isOurs(page, command))
    .flatMap((command) => faultsOf(command).map((fault) => `${command.words.join(' ')}: ${fault}`));
  expect(faults).toEqual([]);
});

test('the manual has an example of every command', () => {
  const shown = PAGES.flatMap(commandsOn).flatMap(({ words, isWhole }) => (isWhole ? words[1] : []));
  expect(VERBS.map(nameOf).filter((name) => !shown.includes(name))).toEqual([]);
});

test.each([
  ['steplamp finsh', 'no such command'],
  ['steplamp finish --push', 'no option --push'],
  ['steplamp run Fix --pipeline fast', 'no fast'],
  ['steplamp rewind', 'too few arguments'],
  ['steplamp undo build', 'too many arguments'],
  ['npm run bench speed', 'no speed'],
])('%s would be caught', (line, fault) => {
  expect(faultsOf({ words: line.split(' '), isWhole: true })).toEqual([fault]);
});
