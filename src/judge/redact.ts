import { countKnownSecrets, MASK, maskKnownSecrets } from './known-secrets.ts';

export { MASK };

/** Tokens that can be recognised by their format alone. */
const TOKENS = new RegExp(
  `(?:(?<![\\w-])|(?<=\\\\[nrt]|%3D|%20|\\[\\d{0,2}m))(?:${[
    /gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}/,
    /gl(?:pat|dt|rt|ptt|cbt|soat|oas|ft|imt|agent)-[\w-]{16,}(?:\.\w+){0,2}/,
    /xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}/,
    /AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}/,
    /[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9+/=]{20,}/,
    /npm_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|hf_[A-Za-z]{30,}|dckr_pat_[\w-]{20,}|do[opr]_v1_[a-f0-9]{40,}/,
    /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b/,
    /sk-(?:ant|proj|svcacct|admin)-[\w-]{16,}|sk-[A-Za-z0-9]{32,}/,
    /SG\.[\w-]{20,}\.[\w-]{20,}|hvs\.[\w-]{20,}|AGE-SECRET-KEY-1[A-Z0-9]{20,}/,
    /eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*/,
  ]
    .map((shape) => shape.source)
    .join('|')})`,
  'g',
);

/** A key that was cut short has no END line, so the body is whatever still looks like one. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[rn]){1,80}(?:[A-Za-z-]{4,12}: [^\n\\]{1,100}|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]{1,15}(?=[\r\n]|\\[rn]|$))){0,2000}(?:(?:\s|\\[rn]){0,80}-----END [A-Z0-9 ]{0,50}-----)?/g;

/** Secrets that are recognised by the text before them. Group 1 is that text, which stays unmasked. */
const INTRODUCED = [
  /(:\/\/[^\s:/@]{0,100}:)(?![$<{*])[^\s/]{1,200}(?=[@…])/g,
  /(hooks\.slack\.com\/(?:services|workflows)\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{16,}/g,
  /(\bauthorization["']?[ \t]{0,4}[:=][ \t]{0,4}["']?(?:bearer|basic|token)[ \t]{1,4})[\w.~+/=-]+/gi,
  /(\bbearer[ \t]{1,4})(?=[a-z._-]{0,40}\d)[\w.~+/=-]{12,}/gi,
  /(\bcurl\b[^\n]{0,300}?\s(?:-u|--user)[ =]["']?[^\s:]{1,100}:)(?![$<{])[^\s"']+/g,
  /(\bmysql(?:dump|admin)?\b[^\n]{0,200}?\s-p)(?![$<{])[^\s]+/g,
  /(\s--(?:password|passwd|token|api-key|client-secret|auth-token|access-token) )(?![$<{[-])(?=\S{0,40}[\d_!@#%])[^\s"']+/g,
];

const SETTING =
  /(pass(?:word|wd|phrase)|_pass|_pwd|secret|token|(?:api|access|secret|private|account|signing|encryption)[_-]?key(?:_base)?|_key|_auth)(\\?["']?[ \t]{0,4}[:=][ \t]{0,4})("[^"\n]+"|'[^'\n]+'|\\"[^"\n]+\\"|[^\s"'`&;,\\]+)/gi;

const LONGEST_REMEMBERED = 5000;
const MOST_REMEMBERED = 5000;

// A cache, since the screen masks the same few hundred strings at every change.
const remembered = new Map<string, string>();
let rememberedWith = 0;

/** Masks credentials, known by their value, shape or name, and leaves all other text as it is. */
export function redact(text: string): string {
  if (text.length > LONGEST_REMEMBERED) return mask(text, isCredential);
  const known = countKnownSecrets();
  if (known !== rememberedWith || remembered.size > MOST_REMEMBERED) remembered.clear();
  rememberedWith = known;
  const masked = remembered.get(text) ?? mask(text, isCredential);
  remembered.set(text, masked);
  return masked;
}

/**
 * A gentler `redact` for text sent to a model. It keeps likely examples, such as `password="short"` or
 * `page_token=abc`.
 */
export function redactProse(text: string): string {
  return mask(
    text,
    (name, separator, value, isQuoted) =>
      isCredential(name, separator, value, isQuoted) &&
      (name === name.toUpperCase() || /\d/.test(value) || value.length > 10),
  );
}

function mask(text: string, isSecret: typeof isCredential): string {
  const masked = INTRODUCED.reduce(
    (result, pattern) => result.replace(pattern, `$1${MASK}`),
    maskKnownSecrets(text.replace(PRIVATE_KEY, MASK)).replace(TOKENS, MASK),
  );
  return masked.replace(SETTING, (whole, name: string, separator: string, value: string, index: number) => {
    const isArgument = value.toLowerCase().endsWith(name.toLowerCase()) && masked[index + whole.length] === ',';
    if (isArgument) return whole;
    const quote = /^\\?["']/.exec(value)?.[0] ?? '';
    const inner = value.slice(quote.length, value.length - quote.length);
    return isSecret(name, separator, inner, quote !== '') ? `${name}${separator}${quote}${MASK}${quote}` : whole;
  });
}

/** `PASSWORD=x` holds a secret. `password: string`, `token = next()` and `TOKEN=$TOKEN` are code. */
function isCredential(name: string, separator: string, value: string, isQuoted: boolean): boolean {
  if (/^(?:[$<{[(=>:*]|%\w)|^(?:true|false|null|none|nil|undefined)$/i.test(value)) return false;
  // Masking would hide a command from the person who is asked about it.
  if (/\$\(|`/.test(value)) return false;
  const isPassword = /pass|pwd/i.test(name);
  const looksRandom = value.length >= 8 && /\d/.test(value) && !/\s/.test(value);
  // Most names that end in _key are those of caches, columns and the like.
  if (name.toLowerCase() === '_key') return name === '_KEY' && looksRandom;
  if (isQuoted) return isPassword || looksRandom || separator === '=' || name === name.toUpperCase();
  if (/^[\w.]+[([]|^(?:self|this|process|os|config|req|args|env)\.|^\w+\)$/.test(value)) return false;
  if (separator === '=' || (isPassword && name === name.toUpperCase())) return true;
  const isTypeOrName = /^[A-Za-z_.]+\W*$/.test(value);
  return looksRandom || (isPassword && !isTypeOrName);
}
