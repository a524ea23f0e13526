import { ENVIRONMENT, isSecretName, SECRET, SPLIT, UNKNOWN, UNREAD } from '../marks.ts';
import type { WriteKind } from '../paths/change.ts';
import type { Call, Shell } from '../shell/shell.ts';
import { type Code, type CodeCall, readCode } from './code-reader.ts';
import { isLocalUrl } from './http.ts';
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
const PATH_METHODS = /\.(?:write_text|write_bytes|touch|unlink|rmdir|mkdir|chmod|read_text|read_bytes|open)$/;
const MOVES =
  /(?:^|\.)renameSync$|^(?:os\.(?:rename|replace)|shutil\.move|fs\.rename|File\.rename|FileUtils\.mv|rename)$/;
const COPIES = /(?:^|\.)(?:copyFile(?:Sync)?|cpSync)$|^(?:shutil\.copy\w*|FileUtils\.cp(?:_r)?)$/;
const READERS =
  /(?:^|\.)(?:read(?:Text)?File(?:Sync)?|createReadStream|file_get_contents|read_text|read_bytes|dotenv_values)$|^(?:File|IO)\.read(?:lines)?$/;
const RUNNERS =
  /^(?:os\.)?(?:system|popen)$|^(?:subprocess|sp)\.\w+$|(?:^|\.)(?:execSync|execFileSync|execFile|spawnSync|spawn|check_output|check_call|Popen|shell_exec|passthru)$|^(?:cp\.|child_process\.|\.)?exec$/;
const SENDERS =
  /^(?:requests|httpx|axios|session|client|got|ky|HTTP|Net\.HTTP|Faraday)\.(?:post|put|patch|delete|post_form)$/;
const FETCHERS = /(?:^|\.)(?:fetch|urlopen|Request|request)$|^(?:requests|httpx|https?)\.get$/;
const QUERIES = /\.(?:execute(?:script|many)?|exec|query|run|raw|\$executeRaw\w*)$|^text$/;
const DATA_LOSS =
  /\.(?:drop_all|dropDatabase|drop_database|deleteMany|delete_many|delete_all|truncate(?=\(\))|destroy_all|flushall|flushdb|delete_(?:bucket|objects?|table|stack|db_instance)|terminate_instances)\b|\.objects\.(?:all|filter)\([^()]*\)\.delete\(/;

/** Looks through a one-liner for the calls that matter. What it cannot see, the disk check will. */
export function inspectCode({ name, shell }: Call, source: string): void {
  if (source.trimStart().startsWith(UNREAD)) shell.noteUnreadCode();
  const code = readCode(source, shell.effects.context.home, name);
  const inner = shell.fork();
  shell.effects.mayWrite = true;
  const traits = traitsOf(code);
  for (const call of code.calls) {
    const [paths = UNKNOWN, ...rest] =
      PATH_METHODS.test(call.name) && call.receiver !== undefined ? [call.receiver, ...call.args] : call.args;
    for (const path of paths.split(SPLIT)) noteFiles(inner, call.name, [path, ...rest], traits);
    noteReach(inner, call, traits);
  }
  for (const command of code.commands) inner.runText(command);
  if (DATA_LOSS.test(code.skeleton))
    shell.effects.highRisk('code.destroys', 'This code deletes stored data or cloud resources.');
  const shown =
    /(?:print|log|puts|dumps|stringify|pprint|^)[ (]{0,2}(?:dict\()?(?:os\.environ|process\.env|ENV)(?![.[\w])/.test(
      code.skeleton,
    );
  if (shown) shell.noteShown(ENVIRONMENT);
  for (const [, variable = ''] of source.matchAll(
    /(?:print|log|puts)[ (](?:os\.environ(?:\.get)?|os\.getenv|process\.env|ENV)[.[("']{1,2}(\w+)["')\]]{0,2}\)/g,
  )) {
    if (isSecretName(variable)) shell.noteShown(SECRET);
  }
}

function noteFiles(
  shell: Shell,
  name: string,
  [path = UNKNOWN, second = '', third = '']: string[],
  { isInPlace, listsFolder }: Traits,
): void {
  const kind = WRITERS.find(([pattern]) => pattern.test(name))?.[1];
  if (/(?:^|\.)f?open(?:Sync)?$/.test(name)) {
    // Perl puts the mode before the path.
    if (second.startsWith('>')) shell.write(second.replace(/^>+ ?/, '') || third);
    else if (/^(?:[wax][bt+]{0,2}|r[bt]?\+b?)$/.test(second)) shell.write(path);
    else shell.read(path);
  } else if (kind) shell.write(path, kind === 'remove' && path === UNKNOWN && !listsFolder ? 'content' : kind);
  else if (/\.(?:write_text|write_bytes|touch)$/.test(name)) shell.write(path);
  else if (MOVES.test(name) || COPIES.test(name))
    shell.run([MOVES.test(name) ? 'mv' : 'cp', '--', path, second || UNKNOWN]);
  else if (/^fileinput\.(?:input|FileInput)$/.test(name) && isInPlace) shell.write(path);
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
  | 'isInPlace'
  | 'listsFolder',
  boolean
>;

/** What the code as a whole suggests about calls whose own arguments do not tell. */
function traitsOf({ skeleton, strings }: Code): Traits {
  return {
    startsPrograms: strings.some((text) => text.endsWith('child_process')),
    usesScratchDatabase: strings.some((text) => text.endsWith(':memory:') || text.startsWith('/tmp/')),
    namesRemoteUrl: strings.some((text) => /^https?:/.test(text) && !isLocalUrl(text)),
    hasBody: strings.some((text) => /^(?:POST|PUT|PATCH|DELETE)$/i.test(text)) || /[(,] ?data ?=/.test(skeleton),
    evaluates: /(?<![.\w])(?:exec|eval)\b/.test(skeleton),
    decodes: /b64decode|atob|Buffer\.from|base64_decode/.test(skeleton),
    hasSocket: skeleton.includes('socket'),
    isInPlace: skeleton.includes('inplace=True'),
    listsFolder: /\b(?:listdir|scandir|iterdir|os\.walk|readdirSync)\(/.test(skeleton),
  };
}

function noteReach(shell: Shell, { name, args }: CodeCall, traits: Traits): void {
  const { effects } = shell;
  const [first = UNKNOWN] = args;
  if (RUNNERS.test(name) && (!name.endsWith('exec') || traits.startsPrograms)) {
    const words = args.flatMap((arg) => arg.split(SPLIT)).filter((arg) => arg !== UNKNOWN);
    if (/\s/.test(first) || words.length === 1) shell.fork().runText(first);
    else if (first !== UNKNOWN) shell.fork().run(words);
  }
  if (QUERIES.test(name) && /\s/.test(first) && !traits.usesScratchDatabase) noteSql(effects, first);
  const isRemote = traits.namesRemoteUrl && !isLocalUrl(first);
  const fetches = isRemote && FETCHERS.test(name);
  if ((isRemote && SENDERS.test(name)) || (fetches && traits.hasBody) || name.startsWith('smtplib.')) {
    effects.external('code.sends', 'This code sends data to another machine.');
  }
  if ((fetches && traits.evaluates) || (/^(?:exec|eval)$/.test(name) && traits.decodes)) shell.noteUnreadCode();
  if (/^(?:os\.dup2|pty\.spawn)$/.test(name) && traits.hasSocket) {
    effects.highRisk('network.shell', 'Lets another machine run commands on this one.');
  }
}
