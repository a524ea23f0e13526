import type { Effects } from './effects.ts';
import { wordsOf } from './names.ts';
import { noteRead } from './paths/reads.ts';
import { noteWrite } from './paths/writes.ts';
import { noteSql } from './programs/sql.ts';
import type { ToolCall } from './ruling.ts';
import { inspectCommand, Shell } from './shell/shell.ts';

const verbs = (list: string): Set<string> => new Set(list.split(/\s+/));

const READS = verbs(`get list read search find fetch query describe show view lookup count check inspect resolve browse
  retrieve status diff log logs info explain analyze analyse download snapshot screenshot preview validate whoami ping think`);
const DESTROYS =
  verbs(`delete remove drop destroy purge terminate truncate wipe erase revoke merge reset rollback deploy
  publish refund charge pay transfer uninstall flush flushdb flushall promote redeploy buy purchase`);
const CHANGES =
  verbs(`create add update edit write set put post send push comment reply upload insert upsert patch modify
  move rename assign close reopen approve submit trigger dispatch rerun run execute exec apply start stop restart cancel
  archive invite share schedule fork enable disable scale transition save append replace mark request manage provision invoke
  forward pause resume restore rebase accept reject dismiss acknowledge unassign grant rotate rollout undo finalize duplicate`);
/** Servers that act on this machine: files, editors, browsers under test and the model's own notes. */
const LOCAL_SERVER =
  /filesystem|^fs$|^files?$|^ide$|serena|playwright|puppeteer|devtools|memory|thinking|desktop.commander|jetbrains|xcode|simulator/i;
/** Phrases whose words would be taken for another verb. */
const NOUNS = /\b(?:merge|pull) requests?\b/;
const SETTLES = /\bresolve(?= (?:issue|incident|alert|ticket|review|thread|comment))/;
const HTTP_METHOD = /^(?:post|put|patch|delete)$/i;
const PATH_FIELDS = [
  'path',
  'paths',
  'file_path',
  'filePath',
  'relative_path',
  'pathInProject',
  'source',
  'destination',
];

/** All that is known of another server's tool is its name, so the first verb in it decides. */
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
    new Shell(effects, typeof input.repo_path === 'string' ? pathOf(input.repo_path) : cwd).run(argv);
    if (server === 'git') return;
  }
  const isVerb = (word = ''): boolean => READS.has(word) || DESTROYS.has(word) || CHANGES.has(word);
  // `pull_request_read` has a noun that could be a verb, and its verb last.
  const ordered =
    isVerb(words[0]) || !/^(?:read|list|get|search)$/.test(words.at(-1) ?? '') ? words : words.toReversed();
  const verb = ordered.find(isVerb) ?? '';
  const onlyReads =
    READS.has(verb) && !words.some((word) => word === 'delete' || word === 'create' || word === 'update');
  const sql = input.sql ?? (/sql|postgres|supabase|neon|database|db|bigquery|snowflake/i.test(tool) && input.query);

  const command = input.command ?? input.cli_command;
  if (typeof command === 'string') inspectCommand(command, cwd, effects);
  if (LOCAL_SERVER.test(server)) {
    for (const path of PATH_FIELDS.flatMap((field) => input[field]).filter((value) => typeof value === 'string')) {
      if (onlyReads || verb === '') noteRead(effects, pathOf(path));
      else noteWrite(effects, pathOf(path), DESTROYS.has(verb) ? 'remove-tree' : 'file');
    }

    if (!onlyReads) effects.mayWrite = true;
  } else if (typeof sql === 'string') {
    noteSql(effects, sql);
  } else if (onlyReads) {
    if (words.some((word) => /^(secrets?|passwords?|credentials?)$/.test(word)) && verb !== 'list') {
      effects.highRisk('mcp.secret', `Going by its name, ${name} reads credentials from ${server}.`);
    }
  } else {
    effects.mayWrite = true;
    if (DESTROYS.has(verb))
      effects.highRisk('mcp.destroys', `Going by its name, ${name} on ${server} is hard to undo.`);
    else if (verb !== '') effects.external('mcp.changes', `Going by its name, ${name} changes something on ${server}.`);
  }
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
