import { holdsFetchedSecret, reworked, SETTINGS, STORED } from '../marks.ts';
import type { Call } from '../shell/shell.ts';

const names = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

/** Programs whose use of their input is known, so that the judge can track a secret through them. */
const FOLLOWED = names(`echo printf export declare typeset local readonly set printenv read mapfile readarray eval
  source . sh bash zsh dash xargs find tee test [ : true false wc cmp cksum md5 md5sum shasum sha1sum sha256sum curl`);
/** Programs whose arguments can leak: into a commit, a DNS query, or code that could print them. */
const PASSES_ARGUMENTS_ON = /^(?:git|dig|nslookup|host|ping|python|node|ruby|perl|php)$/;
const FILTERS = names('grep egrep fgrep rg sed awk cut jq yq base64 xxd envsubst');

/**
 * Inspects a program, and objects if it could leak a secret that the call has read. An untracked program could do
 * anything with its input. It may take one `.env` value as an argument, unless it contacts another machine.
 */
export function followSecrets(
  { name, args, stdin = '', shell }: Call,
  printsInput: boolean,
  inspect: () => string,
): string {
  const { effects } = shell;
  const [sources, concerns] = [effects.secretSources.length, effects.concerns.length];
  const output = inspect();
  if (effects.secretSources.length === 0 || FOLLOWED.has(name)) return output;
  const given = name + args.join('');
  if (printsInput || FILTERS.has(name)) return holdsFetchedSecret(given) ? output + reworked(given) : output;

  const reachesOut =
    PASSES_ARGUMENTS_ON.test(name) ||
    effects.concerns.slice(concerns).some((concern) => concern.class === 'external_facing');
  const fetchedItself = effects.secretSources.length > sources;
  const takesWhole = holdsFetchedSecret(stdin) || given.includes(STORED) || given.includes(SETTINGS);
  if (fetchedItself || takesWhole || (reachesOut && holdsFetchedSecret(given))) effects.exposeSecrets();
  return output;
}
