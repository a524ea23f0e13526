// What the verb in the name of a tool or a subcommand says that it does.

const verbs = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

export const READS = verbs(`get list read search find fetch query describe show view lookup count check inspect resolve
  browse retrieve status diff log logs info explain analyze analyse download snapshot screenshot preview validate whoami
  ping think`);
export const REMOVES = verbs('delete destroy purge terminate drop revoke erase wipe');
export const DESTROYS =
  verbs(`${[...REMOVES].join(' ')} remove truncate merge reset rollback deploy publish refund charge
  pay transfer uninstall flush flushdb flushall promote redeploy buy purchase del rm clear prune drain evict unpublish`);
/** Verbs that start a job, which may or may not change anything. */
export const STARTS = verbs('run rerun execute exec start stop request invoke');
export const CHANGES =
  verbs(`create add update edit write set put post send push comment reply upload insert upsert patch
  modify move rename assign close reopen approve submit trigger dispatch apply restart cancel archive invite share schedule
  fork enable disable scale transition save append replace mark manage provision forward pause resume restore rebase accept
  reject dismiss acknowledge unassign grant rotate rollout undo finalize duplicate ban kick suspend deactivate activate
  escalate notify tweet broadcast subscribe unsubscribe attach detach reboot resize cordon upgrade install toggle retry
  hset lpush rpush sadd zadd expire`);
/** These change the files that they are given. */
export const REWRITES = verbs('replace rewrite fix fmt format reformat rename refactor organize codemod set edit');
