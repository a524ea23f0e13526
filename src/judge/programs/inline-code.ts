import { ENVIRONMENT, holdsSecret, SPLIT, UNKNOWN, UNREAD } from '../marks.ts';
import type { WriteKind } from '../paths/write-kind.ts';
import { hasFlag } from '../pattern.ts';
import { CODE_RULES } from '../rules/code.ts';
import type { Call, Shell } from '../shell/shell.ts';
import { type Code, type CodeCall, callsIn, readCode } from './code-reader.ts';
import { splitOutsideBrackets, Values } from './code-values.ts';
import { isLocalUrl, isQuery } from './http.ts';
import { noteSql } from './sql.ts';

/** Functions of Python, JavaScript, Ruby, Perl and PHP, by what they do to the path that they are given. */
const WRITERS: [RegExp, WriteKind][] = [
  [
    /(?:^|\.)(?:rmtree|rm_rf|rm_r|remove_dir|removedirs|rimraf(?:Sync|\.sync)?|remove_tree|emptyDirSync|removeSync|rm(?:dir)?Sync)$|^(?:fs\w*|promises|Deno)\.(?:promises\.)?(?:rm|remove)$|^\.?rm$/,
    'remove-tree',
  ],
  [/(?:^|\.)unlink(?:Sync)?$|^(?:os\.(?:remove|rmdir)|File\.delete|FileUtils\.rm(?:_f)?)$/, 'remove'],
  [
    /(?:^|\.)(?:(?:write|append|output)(?:Text)?File(?:Sync)?|createWriteStream|truncateSync|chmod(?:Sync)?|file_put_contents|to_(?:csv|json|parquet|excel)|savefig)$|^(?:File|IO|Bun)\.write$|^os\.truncate$/,
    'content',
  ],
  [/(?:^|\.)(?:mkdir(?:Sync|_p)?|makedirs)$/, 'folder'],
];
const PATH_METHODS = /\.(?:write_text|write_bytes|touch|unlink|rmdir|mkdir|chmod|read_text|read_bytes|open|rename)$/;
const MOVES = /(?:^|\.)rename(?:Sync)?$|^(?:os\.replace|shutil\.move|FileUtils\.mv)$/;
const COPIES = /(?:^|\.)(?:copyFile(?:Sync)?|cpSync|promises\.cp)$|^(?:shutil\.copy\w*|FileUtils\.cp(?:_r)?)$/;
const READERS =
  /(?:^|\.)(?:read(?:Text)?File(?:Sync)?|createReadStream|file_get_contents|read_text|read_bytes|read_csv)$|\.read$|^(?:File|IO)\.readlines$/;
const RUNNERS =
  /^(?:os\.)?(?:system|popen)$|^pexpect\.run$|^(?:subprocess|sp)\.\w+$|(?:^|\.)(?:execSync|execFileSync|execFile|spawnSync|spawn|check_output|check_call|Popen|execa(?:Command)?(?:Sync)?|shell_exec|passthru)$|^(?:cp\.|child_process\.|\.)?exec$/;
const SENDERS =
  /^(?:requests|httpx|axios|session|client|got|ky|HTTP|Net\.HTTP|Faraday)\.(?:post|put|patch|delete|post_form)$/;
const FETCHERS = /(?:^|\.)(?:fetch|urlopen|Request|request)$|^(?:requests|httpx|https?)\.get$/;
const QUERIES = /\.(?:execute(?:script|many)?|exec|query|run|raw|\$executeRaw\w*)$|^text$/;
const PRINTERS = /^(?:p?print|puts|echo|var_dump|console\.\w+)$|\bstd(?:out|err)\.write$/;
const FILE_NAME = /^[\w./-]*\w\.[a-z]\w{0,7}$/;
const WRITE_MODE = /^(?:[wax][bt+]{0,2}|r[bt]?\+b?)$/;
const SHOWS_ENVIRONMENT =
  /(?:print|log|console\.(?:table|dir|info|error)|puts|dumps|stringify|pprint|^)[ (]{0,2}(?:(?:dict\()?(?:os\.environ|process\.env|ENV)(?![.[\w])|[\w.()"]{0,30}\.config\(\)\.parsed\))|print\(\w+, ?\w+\) for \w+, ?\w+ in os\.environ\.items\(\)\]|in os\.environ\.items\(\):\s{0,9}print\(\w+, ?\w+\)/;

/** Looks through inline code for plain calls that write, run a command, send data or print a credential. */
export function inspectCode({ name, args, shell }: Call, source: string): void {
  if (source.trimStart().startsWith(UNREAD)) shell.noteUnreadCode();
  const code = readCode(source, name);
  const printsResult = /^(?:node|tsx|ts-node|deno)$/.test(name) && hasFlag(args, '-p|--print');
  const result = printsResult ? `\nprint(${splitOutsideBrackets(code.skeleton, ';\n').findLast(Boolean)})` : '';
  const calls = callsIn(code.skeleton + result, new Values(code.strings, shell));
  const inner = shell.fork();
  shell.effects.mayWrite = true;
  const traits = traitsOf(code);
  for (const call of calls) {
    const [paths = UNKNOWN, ...rest] = operandsOf(call);
    for (const path of paths.split(SPLIT)) noteFiles(inner, call.name, [path, ...rest], traits);
    noteOutwardCall(inner, call, traits);
  }
  for (const command of code.commands) inner.runText(command);
  // Strings with spaces are left out, since they may be code that is only written to a file.
  const whole = [name, code.skeleton, ...code.strings.filter((text) => !/\s/.test(text))].join(' ');
  for (const { rule, class: actionClass, reason, calls, within, except } of CODE_RULES) {
    if (within?.test(whole) !== false && calls.test(code.skeleton) && !except?.test(whole))
      shell.effects.note({ rule, class: actionClass, reason });
  }
  if (SHOWS_ENVIRONMENT.test(code.skeleton)) shell.noteShown(ENVIRONMENT);
  for (const call of calls) if (PRINTERS.test(call.name)) shell.noteShown(call.args.join(''));
}

/** `path.unlink()` acts on its receiver, and `fs.unlink(path)` on its argument. */
function operandsOf({ name, receiver, args }: CodeCall): string[] {
  if (receiver === undefined || !PATH_METHODS.test(name)) return args;
  const isOfModule = receiver === UNKNOWN && !name.includes('.write_') && FILE_NAME.test(args[0] ?? '');
  return isOfModule ? args : [receiver, ...args];
}

function noteFiles(
  shell: Shell,
  name: string,
  [path = UNKNOWN, ...rest]: string[],
  { listsFolder, takesKeys }: Traits,
): void {
  const [second = '', third = ''] = rest;
  const kind = WRITERS.find(([pattern]) => pattern.test(name))?.[1];
  if (/(?:^|\.)f?open(?:Sync)?$/.test(name)) {
    // Perl puts the mode before the path.
    if (second.startsWith('>')) shell.write(second.replace(/^>+ ?/, '') || third);
    else if (rest.some((arg) => WRITE_MODE.test(arg))) shell.write(path);
    else shell.read(path);
  } else if (kind) shell.write(path, kind === 'remove' && path === UNKNOWN && !listsFolder ? 'content' : kind);
  else if (/\.(?:write_text|write_bytes|touch)$/.test(name)) shell.write(path);
  // `frame.rename(…)` renames a table's columns, not a file.
  else if (name.endsWith('.rename') && path === UNKNOWN) return;
  else if (MOVES.test(name) || COPIES.test(name))
    shell.run([MOVES.test(name) ? 'mv' : 'cp', '--', path, second || UNKNOWN]);
  else if (name.endsWith('dotenv_values')) shell.read(takesKeys ? '' : path.replace(UNKNOWN, '.env'));
  else if (READERS.test(name)) shell.read(path);
  else if (/(?:^|\.)chdir$/.test(name)) shell.cwd = shell.folderAt(path);
}

type Traits = Record<
  | 'startsPrograms'
  | 'usesScratchDatabase'
  | 'namesRemoteUrl'
  | 'hasBody'
  | 'evaluates'
  | 'decodes'
  | 'hasSocket'
  | 'listsFolder'
  | 'takesKeys',
  boolean
>;

/** Facts about the whole code, used for a call whose own arguments are not enough to judge it. */
function traitsOf({ skeleton, strings }: Code): Traits {
  return {
    startsPrograms: strings.some((text) => text.endsWith('child_process')),
    usesScratchDatabase: strings.some((text) => text.endsWith(':memory:') || text.startsWith('/tmp/')),
    namesRemoteUrl:
      strings.some((text) => /^https?:/.test(text) && !isLocalUrl(text)) ||
      (/HTTPS?Connection\(/.test(skeleton) && !strings.some(isLocalUrl)),
    hasBody: strings.some((text) => /^(?:POST|PUT|PATCH|DELETE)$/i.test(text)) || /[(,] ?data ?=/.test(skeleton),
    evaluates: /(?<![.\w])(?:exec|eval)\b/.test(skeleton),
    decodes: /b64decode|atob|Buffer\.from|base64_decode/.test(skeleton),
    hasSocket: skeleton.includes('socket'),
    takesKeys: /dotenv_values\([^()]*\)\.keys\(/.test(skeleton),
    listsFolder: /\b(?:listdir|scandir|iterdir|os\.walk|readdirSync)\(/.test(skeleton),
  };
}

function noteOutwardCall(shell: Shell, { name, args, cwd }: CodeCall, traits: Traits): void {
  const { effects } = shell;
  const [first = UNKNOWN] = args;
  if (RUNNERS.test(name) && (!name.endsWith('exec') || traits.startsPrograms)) {
    const words = args.flatMap((arg) => arg.split(SPLIT)).filter((arg) => arg !== UNKNOWN);
    const inner = shell.fork({ cwd: shell.folderAt(cwd ?? '.') });
    if (/\s/.test(first.split(SPLIT)[0] ?? '') || words.length === 1) inner.runText(first.replaceAll(SPLIT, '\n'));
    else if (!first.startsWith(UNKNOWN)) inner.run(words);
  }
  // `os.execv` names the program twice, so the first name is skipped.
  if (/^os\.exec[lv]p?$/.test(name)) shell.fork().run(args.slice(1).flatMap((arg) => arg.split(SPLIT)));
  if (QUERIES.test(name) && /\s/.test(first) && !traits.usesScratchDatabase) noteSql(effects, first);
  const isRemote = traits.namesRemoteUrl && !isLocalUrl(first);
  const fetches = isRemote && FETCHERS.test(name);
  const sends = SENDERS.test(name) || (/\.(?:post|put|patch|delete)$/.test(name) && /^https?:/.test(first));
  const isSearch = name.endsWith('.post') && /search/.test(first) && isQuery(first, '') && !holdsSecret(args.join(''));
  if ((isRemote && sends && !isSearch) || (fetches && traits.hasBody) || name.startsWith('smtplib.')) {
    effects.external('code.sends', 'This code sends data to another machine.');
  }
  if ((fetches && traits.evaluates) || (/^(?:exec|eval)$/.test(name) && traits.decodes)) shell.noteUnreadCode();
  if (/^(?:os\.dup2|pty\.spawn)$/.test(name) && traits.hasSocket) {
    effects.highRisk('network.shell', 'Lets another machine run commands on this one.');
  }
}
