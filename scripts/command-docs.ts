import { descriptionOf, nameOf, type Verb } from '../src/cli/verb.ts';
import { OPEN, VERBS } from '../src/cli/verb-table.ts';
import { code, table } from './markdown.ts';

/** Every command, as its `--help` describes it. */
export function commandDocs(): string {
  const verbs = [OPEN, ...VERBS];
  return [...new Set(verbs.map(({ group }) => group))]
    .flatMap((title) => [`## ${title.replace(/:$/, '')}`, ...verbs.filter(({ group }) => group === title).map(section)])
    .join('\n\n');
}

function section(verb: Verb): string {
  const { syntax, passesOn, flags = [], examples } = verb;
  const usage = [verb !== OPEN && nameOf(OPEN), syntax, passesOn && `[-- ${passesOn}...]`].filter(Boolean).join(' ');
  const options = flags.map((flag) => [code(flag.syntax), flag.description.replaceAll('|', '\\|')]);
  return [
    `### ${code(usage)}`,
    descriptionOf(verb).replace(/(?<= )--[a-z-]*/g, code),
    options.length > 0 && table(['Option', 'Meaning'], options),
    ['```sh', ...examples, '```'].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
