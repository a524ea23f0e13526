import { posix } from 'node:path';
import type { Effects } from '../effects.ts';
import { holdsFetchedSecret, holdsSecret, isKnown, SETTINGS, STORED, UNKNOWN, UNREAD } from '../marks.ts';
import { noteRead } from '../paths/reads.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import { redact } from '../redact.ts';
import type { Call, Program, Shell } from '../shell/shell.ts';
import { noteSql, riskOf } from './sql.ts';

const CURL_DATA =
  '-d|--data|--data-raw|--data-binary|--data-ascii|--data-urlencode|--json|-F|--form|--form-string|-T|--upload-file';
const CURL_OUTPUTS = '-o|--output|-c|--cookie-jar|-D|--dump-header';
const CURL_VALUED = `${CURL_DATA}|${CURL_OUTPUTS}|-X|--request|--url|--output-dir|-H|--header|-u|--user|-A|--user-agent|-b|--cookie|-e|-w|--write-out|-m|--max-time|--connect-timeout|--retry|--retry-delay|--retry-max-time|-x|--proxy|--resolve|--cacert|--cert|--key|-r|-K|--unix-socket|--max-redirs`;
/** The last part of a search URL, as in `/v2/products/search` or `/documents:runQuery`. */
const QUERY_ADDRESS =
  /[/:](?:(?:_m?|multi[-_])?search(?:[A-Z]\w*|\.\w+|\/(?:jql|query))?|_?count|query|runQuery|lookup|find|list|filter|autocomplete|batchGet)\/?$/;
const CHANGING_ADDRESS = /[/_-](?:admin|saved|save|delete|remove|create|update|add|reindex|subscribe)[/_-]/i;
const READING_METHOD =
  /"method": ?"(?:initialize|ping|\w+\/(?:list|read|get)|(?:eth_)?(?:get\w*|call|blockNumber|chainId))"/;
/** APIs that take the token which their own client prints, as with `gh auth token`. */
const TOKEN_ISSUER =
  /^https:\/\/(?:api\.github\.com|gitlab\.com|[\w-]+\.googleapis\.com|management\.azure\.com|graph\.microsoft\.com)\//;
/** Elasticsearch, CouchDB, InfluxDB and Qdrant. On localhost too, these are databases and not the project's server. */
const DATABASE_PORT = /:(?:9200|5984|8086|6333)\//;
const LONGEST_PATH = 500;
const WGET_DATA = '--post-data|--post-file|--body-data|--body-file';

export const HTTP_CLIENTS: Record<string, Program> = {
  curl: ({ args, stdin = '', shell }) => {
    const { operands, valuesOf, has } = readArguments(args, CURL_VALUED);
    const urls = [...operands, ...valuesOf('--url')];
    const data = valuesOf(CURL_DATA);
    for (const file of [
      ...data.map((value) => /^(?:[^=@]*=?[@<])([^;]+)/.exec(value)?.[1]),
      ...valuesOf('-T|--upload-file'),
    ]) {
      if (file) shell.read(file);
    }
    const method = valuesOf('-X|--request')[0] ?? (data.length > 0 && !has('-G|--get') ? 'POST' : 'GET');
    const body = data.join('') + stdin;
    const uploads = has('-F|--form|-T|--upload-file') || data.some((value) => /^@[^-]/.test(value));
    noteRequest(shell, urls, method, uploads ? UNREAD + body : body);
    if (exposesFetchedSecret(shell, urls, data.length > 0 ? body : '', args.concat(stdin)))
      shell.effects.exposeSecrets();
    const named = has('-O|--remote-name') ? urls.map(fileNameOf) : [];
    return download(shell, [...valuesOf(CURL_OUTPUTS), ...named], valuesOf('--output-dir')[0]);
  },
  wget: ({ args, shell }) => {
    const { operands, valuesOf } = readArguments(
      args,
      `${WGET_DATA}|-O|--output-document|-P|--directory-prefix|--method|--header|-T|-t|-U|-o`,
    );
    for (const file of valuesOf('--post-file|--body-file')) shell.read(file);
    const data = valuesOf(WGET_DATA);
    noteRequest(
      shell,
      operands,
      valuesOf('--method')[0] ?? (data.length > 0 ? 'POST' : 'GET'),
      (hasFlag(args, '--post-file|--body-file') ? UNREAD : '') + data.join(''),
    );
    const outputs = valuesOf('-O|--output-document');
    if (outputs.length > 0 || hasFlag(args, '--spider')) return download(shell, outputs);
    return download(shell, operands.map(fileNameOf), valuesOf('-P|--directory-prefix')[0]);
  },
  'http|https|xh': ({ args, stdin, shell }) => {
    const { operands, valuesOf } = readArguments(args, '-a|--auth|-A|-o|--output');
    const given = /^(?:get|head|options|post|put|patch|delete)$/i.test(operands[0] ?? '')
      ? operands.shift()
      : undefined;
    const [url = '', ...items] = operands;
    const sends = stdin !== undefined || items.some((item) => /^[^:=]+(?::=|=(?!=)|@)/.test(item));
    noteRequest(
      shell,
      [url.replace(/^:/, 'localhost:')],
      given ?? (sends ? 'POST' : 'GET'),
      (stdin ?? '') +
        items
          .filter((item) => /^[^:=]+(?::=|=|@)/.test(item))
          .join(' ')
          .replace('@', UNREAD),
    );
    return download(shell, valuesOf('-o|--output'));
  },
  'nc|ncat|netcat|socat|telnet': socket,
};

export function isLocalUrl(url: string): boolean {
  return /^(?:[\w+]+:\/\/)?(?:[^/@]*@)?(?:(?:[\w-]+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::[^/@]*)?(?:[/?#]|$)/i.test(
    url,
  );
}

/** Checks a URL itself, since even a GET can read a local file or leak a credential. */
export function noteUrl(effects: Effects, url: string): void {
  if (isLocalUrl(url) && !url.startsWith('file:')) return;
  if (url.startsWith('file://')) {
    noteRead(effects, url.replace(/^file:\/\/(?:localhost)?\/*/, '/'));
  } else if (/^(?:\w+:\/\/)?(?:169\.254\.|metadata\.google\.internal)/.test(url)) {
    effects.highRisk('secret.metadata', "Asks the cloud's metadata service, which hands out credentials.");
  } else if (holdsSecret(url.slice(1)) || redact(url) !== url) {
    effects.external('network.secret-url', 'Sends a credential to another machine as part of an address.');
  }
}

function noteRequest(shell: Shell, urls: string[], method: string, body: string): void {
  const { effects } = shell;
  for (const url of urls) noteUrl(effects, url);
  const deletes = /^delete$/i.test(method) || urls.some((url) => url.includes('/_delete_by_query'));
  if (deletes && urls.some((url) => DATABASE_PORT.test(url))) noteSql(effects, 'delete');
  if (urls.every(isLocalUrl) || /^(?:get|head|options)$/i.test(method)) return;
  if (/^post$/i.test(method) && !holdsSecret(body) && urls.every((url) => isQuery(url, body))) return;
  if (holdsSecret(body))
    effects.highRisk(
      'network.secret-body',
      'Sends credentials to another machine as data. Leave them out, or put a token in a header.',
    );
  else if (/^delete$/i.test(method))
    effects.highRisk(
      'network.delete',
      'Deletes something on another machine. Try it against localhost, or ask the person.',
    );
  else effects.external('network.send', 'Sends data to another machine.');
}

/**
 * Whether a POST only reads, as GraphQL queries, JSON-RPC reads and searches do. A body from a file is not assumed to.
 */
export function isQuery(url: string, body: string): boolean {
  if (body.includes(UNREAD) || !isKnown(body.trim().charAt(0)) || /\bmutation\b/.test(body)) return false;
  if (isKnown(body) && /graphql\/?$/.test(url)) return /"query": ?"\s*(?:query\b|\{)/.test(body);
  if (body.includes('"jsonrpc"')) return READING_METHOD.test(body) && body.split('"method"').length === 2;
  const path = url.replace(/^\w+:\/\/|[?#].*/gs, '').slice(-LONGEST_PATH);
  if (!QUERY_ADDRESS.test(path) || CHANGING_ADDRESS.test(path)) return false;
  // An address that ends in `query` may take SQL.
  return (
    /search/.test(path) || (isKnown(body) && riskOf(body.replace(/["=]/g, ';').replace(/\+|%20/g, ' ')) === 'reads')
  );
}

/**
 * One value from `.env` may go in a header, as it could after `source .env`. A stored token goes only to its own
 * service.
 */
function exposesFetchedSecret({ effects }: Shell, urls: string[], body: string, args: string[]): boolean {
  const all = args.join('');
  if (!holdsFetchedSecret(all)) return false;
  if (
    all.includes(SETTINGS) ||
    hasFlag(args, '-v|--verbose|--trace*') ||
    /-w|--write-out/.test(args[args.findIndex(holdsFetchedSecret) - 1] ?? '')
  )
    return true;
  if (urls.every(isLocalUrl)) return false;
  const isOwnToken =
    effects.secretSources.every(({ rule }) => rule === 'secret.print') && urls.every((url) => TOKEN_ISSUER.test(url));
  return holdsFetchedSecret(urls.join('') + body) || (all.includes(STORED) && !isOwnToken);
}

function download(shell: Shell, files: string[], folder?: string): string {
  for (const file of files) shell.save(folder ? `${folder}/${file}` : file, UNREAD);
  return UNREAD;
}

function fileNameOf(url: string): string {
  return isKnown(url) ? posix.basename(url.replace(/[?#].*/s, '')) : UNKNOWN;
}

function socket({ args, shell }: Call): string {
  const text = args.join(' ');
  const isLocal = /(?:^|[ :])(?:localhost|127\.0\.0\.1)(?:[ :]|$)/.test(text);
  if (hasFlag(args, '-e|-c|--exec|--sh-exec') || /\b(?:exec|system):/i.test(text)) {
    shell.effects.highRisk('network.shell', 'Lets another machine run commands on this one.');
  } else if (!isLocal && !hasFlag(args, '-z')) {
    shell.effects.external('network.socket', 'Opens a raw connection to another machine.');
  }
  return UNREAD;
}
