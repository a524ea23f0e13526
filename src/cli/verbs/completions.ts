import { Refusal } from '../../engine/errors.ts';
import { shellQuote } from '../../engine/text.ts';
import { type Flag, flagsOf, type Invocation, nameOf, type Outcome, type Verb } from '../verb.ts';

/** `open` is steplamp with no verb. */
interface Table {
  open: Verb;
  verbs: readonly Verb[];
}

interface Switch {
  name: string;
  description: string;
  takesValue: boolean;
  takesFile: boolean;
  repeats: boolean;
  choices: readonly string[];
}

const WRITERS = new Map(Object.entries({ bash, zsh, fish }));

export function completions({ args: [shell = ''], options }: Invocation, table: Table): Outcome | undefined {
  const script = WRITERS.get(shell.toLowerCase())?.(table);
  if (!script) throw new Refusal(`There are no completions for "${shell}". Use ${[...WRITERS.keys()].join(', ')}.`);
  if (options.json) return { fields: { script }, text: script };
  // A shell reads this through a pipe, where the other verbs would print JSON.
  process.stdout.write(script);
  return undefined;
}

/** Written for bash 3.2 too, which is what macOS has. */
function bash({ open, verbs }: Table): string {
  const arm = (pattern: string, verb: Verb, firstWords: readonly string[]): string => {
    const flags = switchesOf(verb).map(({ name }) => name);
    return `      ${pattern}) flags='${flags.join(' ')}' words='${firstWords.join(' ')}' ;;`;
  };
  const values = [open, ...verbs].flatMap(switchesOf).flatMap(({ name, takesValue, choices }) => {
    return takesValue ? `    ${name}) words='${choices.join(' ')}' ;;` : [];
  });
  return `_steplamp() {
  local current=\${COMP_WORDS[COMP_CWORD]} verb= flags= words=
  COMPREPLY=()
  [[ " \${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]] && return
  ((COMP_CWORD > 1)) && verb=\${COMP_WORDS[1]}
  case \${COMP_WORDS[COMP_CWORD - 1]} in
${[...new Set(values)].join('\n')}
    *) case $verb in
${verbs.map((verb) => arm(nameOf(verb), verb, verb.choices ?? [])).join('\n')}
${arm('*', open, verbs.map(nameOf))}
      esac
      ((COMP_CWORD > 2)) && words=
      [[ $current == -* ]] && words=$flags ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _steplamp steplamp
`;
}

function zsh({ open, verbs }: Table): string {
  const flags = (verb: Verb): string[] =>
    switchesOf(verb).map(({ name, description, takesValue, takesFile, repeats, choices }) => {
      const action = takesFile ? '_files' : choices.length > 0 ? `(${choices.join(' ')})` : ' ';
      const about = description.replace(/[[\]:]/g, '\\$&');
      return shellQuote(`${repeats ? '*' : ''}${name}[${about}]${takesValue ? `:value:${action}` : ''}`);
    });
  const arms = verbs.map((verb) => {
    const first = verb.choices ? [shellQuote(`1:choice:(${verb.choices.join(' ')})`)] : [];
    return `    ${nameOf(verb)}) _arguments -S ${[...flags(verb), ...first, "'*: :_default'"].join(' ')} ;;`;
  });
  return `#compdef steplamp
_steplamp() {
  local -a verbs=(
${verbs.map((verb) => `    ${shellQuote(`${nameOf(verb)}:${verb.summary}`)}`).join('\n')}
  )
  if [[ $words[2] == -* ]]; then _arguments -S ${flags(open).join(' ')}; return; fi
  if ((CURRENT == 2)); then _describe command verbs; return; fi
  shift words
  ((CURRENT--))
  case $words[1] in
${arms.join('\n')}
  esac
}
if [[ $funcstack[1] == _steplamp ]]; then _steplamp "$@"; else compdef _steplamp steplamp; fi
`;
}

function fish({ open, verbs }: Table): string {
  // Unlike other shells, fish reads backslash escapes inside single quotes.
  const quote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const flags = (verb: Verb): string[] =>
    switchesOf(verb).map(({ name, description, takesValue, takesFile, choices }) => {
      const value = takesFile ? ' -rF' : takesValue ? ` -xa ${quote(choices.join(' '))}` : '';
      return `-l ${name.slice(2)}${value} -d ${quote(description)}`;
    });
  const when = (condition: string, rules: string[]): string[] =>
    rules.map((rule) => `complete -c steplamp -n '${condition}' ${rule}`);
  const names = verbs.map((verb) => `-a ${nameOf(verb)} -d ${quote(verb.summary)}`);
  const rules = verbs.flatMap((verb) => [
    ...when(`__fish_seen_subcommand_from ${nameOf(verb)}`, flags(verb)),
    ...when(`__fish_prev_arg_in ${nameOf(verb)}`, verb.choices ? [`-a ${quote(verb.choices.join(' '))}`] : []),
  ]);
  return `${['complete -c steplamp -f', ...when('__fish_use_subcommand', [...names, ...flags(open)]), ...rules].join('\n')}\n`;
}

function switchesOf(verb: Verb): Switch[] {
  const builtIn: Flag[] = [
    { syntax: '--help', description: 'show options and examples' },
    ...(nameOf(verb) === 'steplamp' ? [{ syntax: '--version', description: 'show the version' }] : []),
  ];
  return [...flagsOf(verb), ...builtIn].map((flag) => {
    const [name = '', value] = flag.syntax.split(' ');
    return {
      name,
      description: flag.description,
      takesValue: value !== undefined,
      takesFile: value === '<file>',
      repeats: flag.kind === 'repeated',
      choices: flag.choices ?? [],
    };
  });
}
