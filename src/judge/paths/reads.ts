import { posix } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import type { Effects } from '../effects.ts';
import { replaceMarks, SETTINGS, STORED } from '../marks.ts';
import type { Concern } from '../ruling.ts';
import { entryAt, followLinks, LONGEST_PATH } from './disk.ts';
import { expandGlob, mayBeGlob } from './glob.ts';
import { isToolCache } from './ignored.ts';
import { below, type Places, placesOf, shown } from './places.ts';

const SECRET_NAMES =
  /^(?:\.env(?:[.-].+|rc|\*)?|[\w*-]+\.env|\.dev\.vars|id_(?:rsa|dsa|ecdsa|ed25519)\w*|\.?(?:netrc|pgpass|pypirc|htpasswd|git-credentials|vault[-_](?:token|pass\w*))|kubeconfig|(?:\.?credentials|client_secret.*|service[-_]?account.*)\.json|secrets?\.(?:ya?ml|json|toml)|.+\.(?:pem|key|p12|pfx|p8|jks|keystore|kdbx|tfstate|tfstate\.backup))$/i;
const NOT_SECRET =
  /[._-](?:example|sample|template|tmpl|tpl|dist|defaults?|schema|test|pub|enc|md|[cm]?[jt]s|py)(?:\.\w+)?$|^(?:example|sample|public|pub|cert|ca|cacert|chain|fullchain)[._-]/i;
const DOTENV = /^(?:\.env(?:[.-].+|rc|\*)?|[\w*-]+\.env|\.dev\.vars)$/i;
const HAS_NAMED_VALUES = /\/(?:\.aws\/credentials|\.npmrc|\.pypirc|\.my\.cnf|gradle\.properties|secrets?\.toml)$/;
const TEST_DATA = /(?:^|\/)(?:fixtures?|__fixtures__|testdata|node_modules|site-packages)\//;
const SEEKS_SECRETS = /env|secret|cred|token|key|id_|pem/i;
const HOME_SECRETS = new RegExp(
  `^(?:${[
    '.ssh .aws .azure .gnupg .kube .oci .password-store .terraform.d .mozilla .docker/config.json .npmrc .yarnrc.yml',
    '.my.cnf .s3cfg .boto .terraformrc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings.xml',
    '.gradle/gradle.properties .composer/auth.json .pulumi/credentials.json .fly .netlify .codex/auth.json .claude.json',
    '.config/gh .config/glab-cli .config/gcloud .config/hub .config/doctl .config/op .config/rclone .config/stripe',
    '.config/sops .config/google-chrome .config/chromium .local/share/keyrings .cache/huggingface/token',
    '.databrickscfg .dbt/profiles.yml .snowflake .snowsql/config .nuget/NuGet .bundle/config .kaggle .pg_service.conf',
    '.config/composer/auth.json .config/pypoetry/auth.toml .config/containers/auth.json .sentryclirc .appstoreconnect',
    '.bash_history .zsh_history .psql_history .mysql_history Library/Keychains Library/Cookies',
  ]
    .join(' ')
    .replaceAll('.', '\\.')
    .replaceAll(' ', '|')}|Library/Application Support/(?:Google/Chrome|Firefox))(?:/|$)`,
);
const PUBLIC_IN_HOME =
  /^\.ssh\/(?:config|known_hosts.*|.*\.pub)$|^\.aws\/config$|^\.gnupg\/[\w-]+\.conf$|^\.config\/gh\/config\.yml$/;
const SYSTEM_SECRETS =
  /^(?:\/private)?\/etc\/(?:g?shadow|sudoers|ssl\/private|ssh\/ssh_host_\w+_key$)|^\/proc\/[^/]+\/environ$|^(?:\/var)?\/run\/secrets/;

/** Records a read of an absolute path or pattern by a program whose use of the content cannot be tracked. */
export function noteRead(effects: Effects, path: string): void {
  for (const concern of secretsAt(effects, path)) effects.note(concern);
}

/**
 * Records a read by a program that prints the file. Returns marks for any credentials in it, so that they can be
 * tracked.
 */
export function streamSecrets(effects: Effects, path: string): string {
  const name = posix.basename(path);
  const mark = DOTENV.test(name) ? SETTINGS : HAS_NAMED_VALUES.test(path) ? `KEY=${STORED}` : STORED;
  return secretsAt(effects, path)
    .map((concern) => `${effects.fetchSecret(concern, mark)}\n`)
    .join('');
}

/** The objections to reading a path. Reading steplamp's signing key is blocked at once, even if it is never shown. */
function secretsAt(effects: Effects, path: string): Concern[] {
  if (path.length > LONGEST_PATH) return [];
  effects.countPath(path);
  const places = placesOf(effects.context);
  const pattern = replaceMarks(path, '_');
  return [pattern, ...secretsMatching(effects, pattern, places)].flatMap((named): Concern[] => {
    const real = followLinks(named, effects.links);
    if (places.protectedDirs.some((dir) => isWithin(real, dir) && !isProjectState(dir))) {
      const reason = `${shown(real, places)} holds the key that steplamp signs its records with. Carry on without it.`;
      effects.note({ rule: 'guard.key', class: 'high_risk', verdict: 'block', reason });
      return [];
    }
    const isSecret = isSecretFile(real, places) || isSecretFile(posix.normalize(named), places);
    if (!isSecret || effects.replacedFiles.has(real)) return [];
    const instead = DOTENV.test(posix.basename(real))
      ? 'Load it with source, list only its names with cut -d= -f1, or read an example file.'
      : 'Let the tool that needs it read it, or ask the person for the one value that you need.';
    return [
      {
        rule: 'secret.read',
        class: 'high_risk',
        reason: `Reads ${shown(real, places)}, which holds credentials. ${instead}`,
      },
    ];
  });
}

function secretsMatching(effects: Effects, pattern: string, places: Places): string[] {
  if (!mayBeGlob(pattern)) return [];
  // `folder/**` is judged as the folder itself, so a search of a whole project is not stopped for the `.env` in it.
  const paths = pattern.endsWith('/**')
    ? [posix.resolve(posix.dirname(pattern))]
    : expandGlob(pattern, (folder) => mayHoldSecrets(posix.resolve(folder), pattern, places), effects).paths;
  return paths.filter((path) => isSecretFile(path, places));
}

/**
 * Whether to search a folder for credentials, since searching all is slow. Outside the project, only known credential
 * folders are searched. Inside it, any folder is, if the pattern's name suggests a credential.
 */
function mayHoldSecrets(folder: string, pattern: string, places: Places): boolean {
  const inside = below(folder, places.root);
  if (inside === undefined) return isWithin(places.home, folder) || isSecretFile(folder, places);
  return SEEKS_SECRETS.test(posix.basename(pattern)) && !isToolCache(inside) && posix.basename(inside) !== '.git';
}

export function isSecretFile(path: string, { root, home }: Places): boolean {
  const inHome = below(path, home) ?? /^\/(?:root|home\/[^/]+|Users\/[^/]+)\/(.*)/.exec(path)?.[1];
  if (inHome !== undefined && HOME_SECRETS.test(inHome)) return !PUBLIC_IN_HOME.test(inHome);
  if (SYSTEM_SECRETS.test(path) || (path !== root && (inHome === '.' || inHome === '.config'))) return true;
  const name = posix.basename(path);
  return SECRET_NAMES.test(name) && !NOT_SECRET.test(name) && !TEST_DATA.test(below(path, root) ?? '');
}

/** A project's state holds the runs, whose reports Claude needs to read. */
function isProjectState(dir: string): boolean {
  return posix.basename(dir) === '.steplamp' || entryAt(`${dir}/runs`) !== undefined;
}
