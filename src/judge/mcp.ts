import { shellQuote } from '../engine/text.ts';
import type { Effects } from './effects.ts';
import { wordsOf } from './names.ts';
import { entryAt } from './paths/disk.ts';
import { noteRead } from './paths/reads.ts';
import { noteWrite } from './paths/writes.ts';
import { noteUrl } from './programs/http.ts';
import { notePatch } from './programs/patches.ts';
import { noteSql } from './programs/sql.ts';
import { followWrappedCommand } from './programs/wrapped-commands.ts';
import type { ToolCall } from './ruling.ts';
import { hasRiskyUses } from './shell/apply-rule.ts';
import { inspectCommand, startShell } from './shell/command.ts';
import type { Shell } from './shell/shell.ts';
import { CHANGES, DESTROYS, READS, REWRITES, STARTS } from './verbs.ts';

/** Servers that act on this machine: files, editors, browsers under test and the model's own notes. */
const LOCAL_SERVER =
  /filesystem|^fs$|^files?$|^ide$|serena|playwright|puppeteer|devtools|memory|thinking|desktop.commander|jetbrains|xcode|simulator|vscode|^(?:vitest|jest|pytest|eslint)$/i;
/** "merge request" is a noun, though "merge" alone is a verb. */
const NOUNS = /\b(?:merge|pull) requests?\b/;
const SETTLES = /\bresolve(?= (?:issue|incident|alert|ticket|review|thread|comment))/;
const HTTP_METHOD = /^(?:post|put|patch|delete)$/i;
/** Input fields that hold a path. It is matched against the name split into words, such as `target file`. */
const PATH_FIELD =
  /^(?:(?:file|relative|absolute|target|output|source|destination|notebook) )?(?:paths?|files?)$|^(?:filepath|source|destination|path in project)$/;
/** If the input has one of these fields, its paths are on the service and not on this machine. */
const REMOTE_FIELD = /owner|repo|project.?id|branch|bucket|host|drive|site|space|pod|container/i;
/** Input fields that choose the operation, for a tool that has several. */
const ACTION_FIELDS = ['action', 'operation', 'operation_name', 'op', 'method', 'verb', 'command', 'subcommand'];
const DATABASE_TOOL = /sql|postgres|supabase|neon|database|db|bigquery|snowflake/i;

/** Classifies an MCP tool by the first verb in its name, since nothing else is known about it. */
export function classifyMcpTool(
  { tool, input, cwd }: ToolCall,
  pathOf: (path: string) => string,
  effects: Effects,
): void {
  const [, server = '', ...rest] = tool.split('__');
  const name = rest.join('_');
  const words = wordsOf(wordsOf(name).join(' ').replace(NOUNS, '').replace(SETTLES, 'close'));
  const argv = commandFor(server, words, input);
  if (argv) {
    startShell(effects, typeof input.repo_path === 'string' ? pathOf(input.repo_path) : cwd).run(argv);
    if (server === 'git') return;
  }
  const action = actionOf(input);
  const verb = verbOf(words) || verbOf(action);
  const rewrites = verb === '' ? words.some((word) => REWRITES.has(word)) : REWRITES.has(verb);
  const onlyReads =
    READS.has(verb) &&
    !words.some((word) => word === 'delete' || word === 'create' || word === 'update') &&
    !(typeof input.query === 'string' && /^\s*mutation\b[^{]{0,500}\{/.test(input.query));
  const sql = input.sql ?? (DATABASE_TOOL.test(tool) && (input.query ?? input.statement));

  noteCommand({ tool, input, cwd }, [...words, ...wordsOf(server)], effects);
  if (typeof input.url === 'string') noteUrl(effects, input.url);
  const paths = pathsIn(input).map(pathOf);
  const mayBeOurs = !Object.keys(input).some((field) => REMOTE_FIELD.test(field));
  const editsOurs = mayBeOurs && rewrites && paths.some((path) => entryAt(path)?.isFile());
  const isLocal = LOCAL_SERVER.test(server) || editsOurs;
  const writes = isLocal && !onlyReads && (rewrites || verb !== '') && verb !== 'upload' && !STARTS.has(verb);
  for (const path of isLocal || mayBeOurs ? paths : []) {
    if (writes) noteWrite(effects, path, DESTROYS.has(verb) ? 'remove-tree' : 'file');
    else noteRead(effects, path);
  }

  if (LOCAL_SERVER.test(server)) noteLocalInput(startShell(effects, cwd), words, input);
  if (isLocal) {
    if (!onlyReads) effects.mayWrite = true;
  } else if (typeof sql === 'string') {
    noteSql(effects, sql);
  } else if (onlyReads) {
    if (words.some((word) => /^(secrets?|passwords?|credentials?)$/.test(word)) && verb !== 'list') {
      effects.highRisk('mcp.secret', `Judging by its name, ${name} reads credentials from ${server}.`);
    }
  } else {
    effects.mayWrite = true;
    if (DESTROYS.has(verb))
      effects.highRisk(
        'mcp.destroys',
        `Judging by its name, ${name} on ${server} is hard to undo. Leave that to the person.`,
      );
    else if (verb !== '')
      effects.external('mcp.changes', `Judging by its name, ${name} changes something on ${server}.`);
    const thread = [input.owner, input.repo, input.issue_number ?? input.pull_number ?? input.pullNumber];
    if (
      /^add (?:issue comment|reply)/.test(words.join(' ')) &&
      thread.every((part) => /^(?:string|number)$/.test(typeof part))
    )
      effects.markRoutine(`comment on ${thread[0]}/${thread[1]}#${thread[2]}`);
  }
}

/** The words of the chosen operation. A whole command line is left out, since it is judged as a command. */
function actionOf(input: ToolCall['input']): string[] {
  const isAction = (field: string, text: unknown): text is string =>
    typeof text === 'string' && !(field === 'command' && /[\s/]/.test(text));
  return ACTION_FIELDS.flatMap((field) => [input[field]].filter((text) => isAction(field, text)).flatMap(wordsOf));
}

/** A tool that is named after a program often takes its arguments without that name. */
function noteCommand({ input, cwd }: ToolCall, names: string[], effects: Effects): void {
  const command = input.command ?? input.cli_command ?? input.cmd ?? input.argv;
  const line = [command, input.args ?? input.arguments]
    .flatMap((part) => (typeof part === 'string' ? part : textsIn(part).map(shellQuote)))
    .join(' ');
  if (line === '') return;
  // With `exec` in the name, the command is one that the program starts.
  const program = names.includes('exec') ? undefined : names.find(hasRiskyUses);
  if (program && wordsOf(line)[0] !== program) inspectCommand(`${program} ${line}`, cwd, effects);
  if (command !== undefined || program === wordsOf(line)[0]) inspectCommand(line, cwd, effects);
}

/** Judges the patch that a local tool applies, the text that it types into a process, and the file that it saves. */
function noteLocalInput(shell: Shell, words: string[], { patch, diff, input, filename }: ToolCall['input']): void {
  if (words.includes('apply')) for (const text of textsIn(patch ?? diff)) notePatch(shell, text, 1);
  // The process may not be a shell, so only text that is plainly a command counts.
  if (words.includes('process')) followWrappedCommand({ name: '', args: textsIn(input), stdin: undefined, shell });
  // A file name with no folder is saved in the tool's own output folder.
  if (words.some((word) => /^(?:screenshot|save)$/.test(word)))
    for (const path of textsIn(filename)) if (path.startsWith('/')) shell.write(path, 'file');
}

function verbOf(words: string[]): string {
  const isVerb = (word = ''): boolean => [READS, DESTROYS, STARTS, CHANGES].some((verbs) => verbs.has(word));
  // `pull_request_read` has a noun that could be a verb, and its verb last.
  const isLast = !isVerb(words[0]) && /^(?:read|list|get|search)$/.test(words.at(-1) ?? '');
  return (isLast ? words.toReversed() : words).find(isVerb) ?? '';
}

function pathsIn(input: ToolCall['input']): string[] {
  return Object.entries(input).flatMap(([field, value]) => {
    if (field === 'uri') return textsIn(value).flatMap((uri) => /^file:\/\/(.+)/.exec(uri)?.[1] ?? []);
    return PATH_FIELD.test(wordsOf(field).join(' ')) ? textsIn(value) : [];
  });
}

function textsIn(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === 'string');
}

/** The command that a git, HTTP or notebook tool stands for, so that the same rules judge it. */
function commandFor(
  server: string,
  words: string[],
  { url, method, code, mode, force }: ToolCall['input'],
): string[] | undefined {
  if (typeof url === 'string' && typeof method === 'string' && HTTP_METHOD.test(method))
    return ['curl', '-X', method, url];
  if (typeof code === 'string' && /^ide$|jupyter/.test(server)) return ['python', '-c', code];
  if (server !== 'git') return undefined;
  const options = [...(typeof mode === 'string' ? [mode, `--${mode}`] : []), ...(force === true ? ['--force'] : [])];
  return ['git', ...words.filter((word) => word !== 'git'), ...options];
}
