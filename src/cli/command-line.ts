import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { parseDollars } from '../engine/cost.ts';
import { describeError, Refusal } from '../engine/errors.ts';
import { maskInHurry } from '../judge/known-secrets.ts';
import { beforeVerb } from './before-verb.ts';
import { print } from './print.ts';
import { descriptionOf, type Flag, flagsOf, nameOf, type Options, type Verb } from './verb.ts';
import { OPEN, VERBS } from './verb-table.ts';

export async function runCommandLine(argv: string[]): Promise<void> {
  const [name, connectionFile = ''] = argv;
  const verb = VERBS.find((each) => nameOf(each) === name) ?? OPEN;
  const cut = verb.passesOn && argv.includes('--') ? argv.indexOf('--') : argv.length;
  const [own, passedOn] = [argv.slice(0, cut), argv.slice(cut + 1)];
  const wantsJson = own.includes('--json') || own.includes('--headless') || !process.stdout.isTTY;
  try {
    if (name === 'relay-hook') return await (await import('../agents/claude/relay.ts')).relayHook(connectionFile);
    await buildProgram(verb === OPEN ? VERBS : [verb], passedOn, wantsJson).parseAsync(own, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const help = error instanceof CommanderError ? `\nSee: steplamp ${verb === OPEN ? '' : `${name} `}--help` : '';
    print({ fields: {}, text: '', error: describeError(error).replace(/^error: /, '') + help }, wantsJson);
  }
}

function buildProgram(verbs: Verb[], passedOn: string[], wantsJson: boolean): Command {
  const declare = (command: Command, verb: Verb): void => {
    command.summary(verb.summary).description(descriptionOf(verb)).helpGroup(verb.group);
    for (const flag of flagsOf(verb)) command.addOption(optionOf(flag));
    if (verb.passesOn)
      command.usage(`${verb === OPEN ? '[options] [command]' : command.usage()} [-- ${verb.passesOn}...]`);
    command.addHelpText('after', `\nExamples:\n${verb.examples.map((example) => `  ${example}`).join('\n')}`);
    command.action(async () => {
      if (verb === OPEN && command.args.length > 0) throw await unknownVerb(command.args[0] ?? '');
      if (verb.onlyPrints) maskInHurry();
      await beforeVerb();
      const outcome = await (await verb.load())({ args: command.args, passedOn, options: command.opts<Options>() });
      if (outcome) print(outcome, wantsJson);
    });
  };
  const program = new Command(OPEN.syntax)
    .version(manifest.version, '-V, --version', 'show the version')
    .helpOption('-h, --help', 'show options and examples')
    .configureHelp({
      subcommandTerm: (command) => VERBS.find((verb) => nameOf(verb) === command.name())?.syntax ?? 'help [command]',
    })
    .enablePositionalOptions()
    .commandsGroup(VERBS.at(-1)?.group ?? '')
    .helpCommand('help [command]', "a command's options and examples")
    .exitOverride();
  program.configureOutput({ outputError: () => {} });
  for (const verb of verbs) declare(program.command(verb.syntax), verb);
  declare(program.allowExcessArguments(), OPEN);
  return program;
}

function optionOf({ syntax, description, kind }: Flag): Option {
  const option = new Option(syntax, description).makeOptionMandatory(kind === 'required' || kind === 'repeated');
  if (kind === 'repeated') option.argParser((value: string, earlier: string[] = []) => [...earlier, value]);
  if (kind === 'columns') option.argParser(readColumns);
  if (kind === 'dollars') option.argParser(readDollars);
  return option;
}

function readDollars(value: string): number {
  const usd = parseDollars(value);
  if (usd === undefined) throw new InvalidArgumentError('Give an amount above 0, such as 5 or 0.50.');
  return usd;
}

function readColumns(value: string): number {
  if (!/^\d{1,3}$/.test(value)) throw new InvalidArgumentError('Give a whole number of columns.');
  return Number(value);
}

async function unknownVerb(word: string): Promise<Refusal> {
  const { nearestWord } = await import('../store/formats/spelling.ts');
  const nearest = nearestWord(word, VERBS.map(nameOf));
  return new Refusal(
    `There is no command "${word}". ${nearest ? `Did you mean "${nearest}"?` : 'To start a task: steplamp run "TASK".'} See: steplamp --help`,
  );
}
