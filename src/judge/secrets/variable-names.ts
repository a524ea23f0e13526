const CREDENTIAL =
  /(?:^|_)(?:SECRET|TOKEN|PASSWORD|PASSWD|PASS|CREDENTIALS|(?:API|ACCESS|SECRET|PRIVATE)_?KEY|KEY|PAT)$|._PWD$|^PGPASSWORD$|^DATABASE_URL$/;
/** Bundlers copy variables with these prefixes into the code that every visitor downloads. */
const PUBLIC_PREFIX = /^(?:VITE|REACT_APP|VUE_APP|GATSBY|STORYBOOK|(?:(?:NEXT|NUXT|EXPO|PLASMO)_)?PUBLIC)_/;
/** Elsewhere in a name the word must describe the key itself: `CI_PUBLIC_REPO_TOKEN` is a secret. */
const PUBLIC_KEY = /(?:^|(?<!NON|NOT)_)(?:(?:PUBLIC|PUBLISHABLE|ANON)(?:_?$|(?:_API)?_(?:KEY|TOKEN))|(?:SITE|PUB)_KEY)/;
/** Words that mark a secret even after a public prefix, which people add by mistake. */
const PRIVATE = /SECRET|PRIVATE|PASSWORD|PASSWD|SERVICE_ROLE|ADMIN|(?:GITHUB|GITLAB|GH|NPM)_TOKEN/;
/** Names that end in _KEY but are lookup keys, not credentials. */
const LOOKUP_KEY = /(?:^|_)(?:CACHE|SORT|PARTITION|PRIMARY|FOREIGN|ISSUE|PROJECT|IDEMPOTENCY|OBJECT|ROUTING)_KEY$/;
const PLAIN_SETTING =
  /(?:^|_)(?:PATH|HOME|LANG|PORT|HOST|HOSTNAME|DEBUG|VERSION|TZ|REGION|TIMEOUT)$|_(?:ENV|ENVIRONMENT|MODE|LEVEL|DIR|MODEL|NAME|ENABLED|BUCKET|OPTIONS|PROVIDER)$|(?:^|_)(?:API|APP|BASE|SITE|FRONTEND|BACKEND)_URL$/;
/** Words for credentials, and for the services whose variables usually include one. */
const SUGGESTS_CREDENTIALS =
  /key|secret|token|pass|cred|auth|url|api|dsn|aws|azure|gcp|google|stripe|github|gitlab|anthropic|openai|slack|twilio|sendgrid|smtp|supabase|database|mysql|maria|postgres|mongo|redis|rabbit|vault|^\W*(?:pg|db|gh)_?\W*$|^.?$/i;

export function isSecretName(name: string): boolean {
  return CREDENTIAL.test(name) && !isPublicName(name) && !LOOKUP_KEY.test(name);
}

/** Whether a name, or the part of one that is searched for, is plainly that of a setting with no secret in it. */
export function isPlainName(name: string): boolean {
  const upper = name.toUpperCase();
  return isPublicName(upper) || (PLAIN_SETTING.test(upper) && !/SECRET|TOKEN|PASSW|CRED/.test(upper));
}

export function suggestsCredentials(searched: string): boolean {
  return SUGGESTS_CREDENTIALS.test(searched) && !isPlainName(searched);
}

function isPublicName(name: string): boolean {
  return (PUBLIC_PREFIX.test(name) || PUBLIC_KEY.test(name)) && !PRIVATE.test(name);
}
