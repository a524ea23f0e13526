import { resolve } from 'node:path';
import { type Command, parse, type SyntaxNode } from 'unbash';
import { type Argv, sameCommand } from './manifest.ts';

/** Programs that only filter their input. Each function accepts only arguments that name no file to read or write. */
const FILTERS: ReadonlyMap<string, (args: string[]) => boolean> = new Map([
  ...['tail', 'head', 'cat', 'wc'].map(
    (name) => [name, (args: string[]) => args.every((arg) => /^(?:-[nclw]?\d*|\+?\d+)$/.test(arg))] as const,
  ),
  [
    'grep',
    (args) => {
      const rest = args.filter((arg, at) => !/^-[ABCm]$/.test(args[at - 1] ?? '') || !/^\d+$/.test(arg));
      const patterns = rest.filter((arg) => !/^-[EFivncoawABCm\d]+$/.test(arg));
      return patterns.length === 1 && !patterns[0]?.startsWith('-');
    },
  ],
]);

const LITERAL_PARTS = new Set(['Literal', 'SingleQuoted']);

/** Whether a shell command only runs approved commands in `root`, with nothing around them but `cd`, `2>&1` and filters. */
export function runsOnlyApproved(source: string, cwd: string, root: string, approved: Argv[]): boolean {
  const { commands, errors } = parse(source);
  let folder = cwd;
  let hasRunOne = false;

  function isApproved(node: SyntaxNode, isAlwaysReached: boolean): boolean {
    if (node.type === 'AndOr') return node.commands.every((part, at) => isApproved(part, isAlwaysReached && at === 0));
    if (node.type === 'Pipeline') {
      const [first, ...filters] = node.commands;
      return first !== undefined && isApproved(first, false) && filters.every(isFilter);
    }
    if (node.type !== 'Command') return false;
    if (/^echo "?[\w :=]*\$\?"?$/.test(source.slice(node.pos, node.end))) return true;
    const words = literalWords(node);
    if (words?.[0] === 'cd') {
      // A `cd` that may be skipped would leave the folder unknown.
      folder = resolve(folder, words[1] ?? '~');
      return isAlwaysReached && words.length === 2 && folder === root;
    }
    hasRunOne = true;
    return words !== undefined && folder === root && approved.some((argv) => sameCommand(argv, words));
  }

  return !errors && commands.every(({ command, background }) => !background && isApproved(command, true)) && hasRunOne;
}

function isFilter(node: SyntaxNode): boolean {
  const [name = '', ...args] = (node.type === 'Command' && literalWords(node)) || [];
  // The shell would turn a wildcard into the names of files, which the filter would then read.
  const hasWildcard =
    node.type === 'Command' &&
    node.args.some((word) => word.type === 'Word' && /[*?[]/.test(word.text.replace(/\\.|'[^']*'|"[^"]*"/g, '')));
  return !hasWildcard && (FILTERS.get(name)?.(args) ?? false);
}

/** The command's words. Undefined if the shell would expand one, set a variable, or redirect to a file. */
function literalWords({ name, args, prefix, redirects }: Command): string[] | undefined {
  const isHarmless = redirects.every(
    (redirect) =>
      redirect.type === 'Redirect' && /^(?:>&[12]|&?>\/dev\/null)$/.test(redirect.operator + redirect.target?.text),
  );
  if (!name || prefix.length > 0 || !isHarmless) return undefined;
  const words = [name, ...args].map((word) => {
    if (word.type !== 'Word' || word.text.startsWith('~')) return undefined;
    const parts = word.parts?.flatMap((part) => (part.type === 'DoubleQuoted' ? [...part.parts] : [part])) ?? [];
    return parts.every(({ type }) => LITERAL_PARTS.has(type)) ? word.value : undefined;
  });
  return words.every((word) => word !== undefined) ? words : undefined;
}
