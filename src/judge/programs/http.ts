import { posix } from 'node:path';
import type { Effects } from '../effects.ts';
import { holdsSecret, isKnown, UNKNOWN, UNREAD } from '../marks.ts';
import { noteRead } from '../paths/reads.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import { redact } from '../redact.ts';
import type { Call, Program, Shell } from '../shell/shell.ts';

const CURL_DATA =
  '-d|--data|--data-raw|--data-binary|--data-ascii|--data-urlencode|--json|-F|--form|--form-string|-T|--upload-file';
const CURL_OUTPUTS = '-o|--output|-c|--cookie-jar|-D|--dump-header';
const CURL_VALUED = `${CURL_DATA}|${CURL_OUTPUTS}|-X|--request|--url|--output-dir|-H|--header|-u|--user|-A|--user-agent|-b|--cookie|-e|-w|--write-out|-m|--max-time|--connect-timeout|--retry|--retry-delay|--retry-max-time|-x|--proxy|--resolve|--cacert|--cert|--key|-r|-K|--unix-socket|--max-redirs`;
const WGET_DATA = '--post-data|--post-file|--body-data|--body-file';

export const HTTP_CLIENTS: Record<string, Program> = {
  curl: ({ args, stdin = '', shell }) => {
    const { operands, valuesOf } = readArguments(args, CURL_VALUED);
    const urls = [...operands, ...valuesOf('--url')];
    const data = valuesOf(CURL_DATA);
    for (const file of [
      ...data.map((value) => /^(?:[^=@]*=?[@<])([^;]+)/.exec(value)?.[1]),
      ...valuesOf('-T|--upload-file'),
    ]) {
      if (file) shell.read(file);
    }
    const method = valuesOf('-X|--request')[0] ?? (data.length > 0 && !hasFlag(args, '-G|--get') ? 'POST' : 'GET');
    const body = data.join('') + stdin;
    noteRequest(shell, urls, method === 'POST' && isQuery(urls, body) ? 'GET' : method, body);
    const named = hasFlag(args, '-O|--remote-name') ? urls.map(fileNameOf) : [];
    return download(shell, [...valuesOf(CURL_OUTPUTS), ...named], valuesOf('--output-dir')[0]);
  },
  wget: ({ args, shell }) => {
    const { operands, valuesOf } = readArguments(
      args,
      `${WGET_DATA}|-O|--output-document|-P|--directory-prefix|--method|--header|-T|-t|-U|-o`,
    );
    for (const file of valuesOf('--post-file|--body-file')) shell.read(file);
    const data = valuesOf(WGET_DATA);
    noteRequest(shell, operands, valuesOf('--method')[0] ?? (data.length > 0 ? 'POST' : 'GET'), data.join(''));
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
    noteRequest(shell, [url.replace(/^:/, 'localhost:')], given ?? (sends ? 'POST' : 'GET'), stdin ?? '');
    return download(shell, valuesOf('-o|--output'));
  },
  'gh|glab': ({ args, shell }) => {
    const { operands, valuesOf } = readArguments(args, '-R|--repo|-O|--output|-D|--dir');
    if (operands[1] !== 'download') return undefined;
    const files = valuesOf('-O|--output');
    if (files.length === 0) shell.unpack(valuesOf('-D|--dir')[0] ?? '.', UNREAD);
    return download(shell, files);
  },
  'nc|ncat|netcat|socat|telnet': socket,
};

export function isLocalUrl(url: string): boolean {
  return /^(?:[\w+]+:\/\/)?(?:[^/@]*@)?(?:(?:[\w-]+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::[^/@]*)?(?:[/?#]|$)/i.test(
    url,
  );
}

/** Even a plain GET can carry data out in its address. */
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
  if (urls.every(isLocalUrl) || /^(?:get|head|options)$/i.test(method)) return;
  if (holdsSecret(body))
    effects.highRisk('network.secret-body', 'Sends credentials from the environment to another machine.');
  else if (/^delete$/i.test(method)) effects.highRisk('network.delete', 'Deletes something on another machine.');
  else effects.external('network.send', 'Sends data to another machine.');
}

/** GraphQL and search engines take even a plain question as a POST. */
function isQuery(urls: string[], body: string): boolean {
  if (!body.startsWith('{') || !isKnown(body) || /\bmutation\b/.test(body)) return false;
  const isGraphQuery = /"query": ?"\s*(?:query\b|\{)/.test(body);
  return urls.every((url) => /\/_(?:search|count)(?:\?|$)/.test(url) || (isGraphQuery && /\/graphql\/?$/.test(url)));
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
