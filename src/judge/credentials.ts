import { parseEnv } from 'node:util';

// Which parts of a variable's value are secret, going by its name and its form.

export type Setting = [name: string, value: string | undefined];

const SECRET_WORD = /token|secret|passw(?:or)?d|passphrase|credential|webhook|mnemonic|seed_phrase/i;
const CREDENTIAL_NAME =
  /(?:api|priv|private|master|access|signing|license)key|(?:^|_)(?:keys?|sk|(?:pg|ssh|db)?pass|pw|pat|auth|authorization|dsn|salt|pepper|cookie|creds?)(?:_|\d*$)|_(?:pwd|pin)$/i;
/** Names of variables that describe a credential or say where it is, but do not hold one. */
const OTHER_NAME =
  /_(?:path|file|dir|name|user(?:name)?|sock|type|method|provider|header|prefix|ttl|timeout|expiry|region|host|domain|helper|command|backend|algorithm|tokens)$|(?<!key)_id$|(?:^|_)(?:public|publishable)_key|^GIT_CONFIG_KEY_|^TOKENIZERS_/i;
const RANDOM = /(?:^|[^a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}|^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const URL_PASSWORD = /:\/\/([^\s:/@]*):([^\s/]+)@/;
const URL_TOKEN = /^https?:\/\/([^\s:/@]{12,})@/;
/** A setting inside a value: in a connection string, a query, a list of options or JSON. */
const INNER_SETTING = /([\w.-]{2,60})(?:=|"\s?:\s?)"?((?:bearer |basic )?[^\s"&;,]+)/gi;
/**
 * Finds the values in a `.env` file that `parseEnv` drops, since they may be secrets too: a name that is set twice, a
 * line that is commented out, `NAME: value`, and two settings on one line.
 */
const ASSIGNMENT =
  /(?:^[# \t]*|; *)(?:export +)?([\w.-]+ *=|(?<!#.*)[A-Z][A-Z\d_]+: ) *("(?:\\.|[^"\\\n])*"|'[^'\n]*'|\S{1,8000}$)/gm;

/** In a `.env` file, a long random value counts under any name. */
export function credentialsIn(settings: Setting[], isEnvFile: boolean): string[] {
  return settings.flatMap(([name, value = '']) => [
    ...credentialsOf(name, value.trim(), isEnvFile),
    ...innerSettings(name, value).flatMap(([inner, part = '']) => credentialsOf(inner, part, false)),
  ]);
}

/** Every value that a program may take from a `.env` file, or once did. */
export function settingsIn(text: string): Setting[] {
  // A shell keeps a # inside a word, where dotenv starts a comment, so a value is taken both ways.
  const asShell = Object.entries(parseEnv(text.replace(/(?<=[^\s"'#])#/g, '\ue000')));
  const assigned = [...text.matchAll(ASSIGNMENT)];
  const written: Setting[] = [
    ...Object.entries(parseEnv(text)),
    ...asShell.map(([name, value]): Setting => [name, value?.replaceAll('\ue000', '#')]),
    ...assigned.map(
      ([, name = '', value]): Setting => [name.slice(0, -1).replace(/[\s:]+$/, ''), value?.replace(/^["']|["']$/g, '')],
    ),
  ];
  // Shells and most loaders drop a backslash, and Compose reads `$$` as `$`.
  return written.flatMap(([name, value]): Setting[] => {
    const read = value?.replace(/\\(["'$`\\ #])|\$(\$)/g, '$1$2');
    return read === value
      ? [[name, value]]
      : [
          [name, value],
          [name, read],
        ];
  });
}

function credentialsOf(given: string, value: string, isEnvFile: boolean): string[] {
  const [, user, password] = URL_PASSWORD.exec(value) ?? [];
  if (password !== undefined) return password === user ? [] : [password, percentDecoded(password)];
  const [, token] = URL_TOKEN.exec(value) ?? [];
  if (token !== undefined) return [token];
  const name = given.replace(/[.-]/g, '_');
  if (OTHER_NAME.test(name) || isPath(value)) return [];
  const isCredential = SECRET_WORD.test(name) || CREDENTIAL_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1_$2'));
  if (/^https?:\/\//.test(value)) return RANDOM.test(value) && (isCredential || isEnvFile) ? [value] : [];
  if (!isCredential) return isEnvFile && RANDOM.test(value) ? [value] : [];
  // A program prints the part that it uses: what follows a scheme or a user's name, or one of a list.
  const parts = /^[^\s{]+$/.test(value) ? value.split(/,|\\n/).filter((part) => !isWord(part)) : [];
  return [value, value.replace(/^(?:(?:bearer|basic|token) |\w+:)/i, ''), ...parts];
}

/** `sort_key=created` is no secret, so a plain word counts only under a name that leaves no doubt. */
function innerSettings(name: string, value: string): Setting[] {
  const text = /headers$/i.test(name) ? value.replaceAll(': ', '=') : value;
  return [...text.matchAll(INNER_SETTING)].flatMap(([, inner = '', part = '']): Setting[] =>
    SECRET_WORD.test(inner) || !isWord(part) ? [[inner, part]] : [],
  );
}

function isWord(text: string): boolean {
  return /^[a-z_]+$/i.test(text);
}

/** Whether a value is a file path. A password or a base64 key may begin with a slash too. */
function isPath(value: string): boolean {
  const isBase64 = /^[\w+/=]{20,}$/.test(value.replace(/^\/(?:home|Users|etc|tmp)\/.*/, ''));
  return /^(?:~|\.{0,2})\/[^!#%^&*?]*$/.test(value) && !isBase64;
}

function percentDecoded(text: string): string {
  return new URLSearchParams(`value=${text.replace(/[+&]/g, encodeURIComponent)}`).get('value') ?? text;
}
