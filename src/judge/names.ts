import type { Effects } from './effects.ts';

/** Words that make a task harmless wherever they are in its name. */
const REHEARSAL =
  /\b(check|lint|dry|dryrun|plan|status|validate|verify|list|notes|diff|help|local|generate|make)\b|\bmigrate (new|create)\b/;
/** Words that make it harmless only at the start: `test:deploy`, but not `deploy:test`. */
const LOCAL_WORK =
  /^(tests?|spec|e2e|build|gen|new|create|compile|assemble|bundle|install)\b(?!.*\b(and|then)\b)|\b(test|spec) [a-z]{2,3}$/;
const DESTRUCTIVE = /\b(destroy|nuke|wipe|teardown|unpublish|dropdb|resetdb)\b/;
const DATA = /\b(db|database|schema|tables?|data|migrate|migrations?|ecto|liquibase|flyway|prod|production|users)\b/;
const DATA_LOSS =
  /\b(drop|reset|truncate|purge|flush|rollback|down|downgrade|revert|undo|fresh|refresh|delete|clear|restore)\b/;
const OUTWARD =
  /\b(deploy|redeploy|publish|release|ship|promote|rollout|provision|upload|push|migrate)\b|\b(db|database) seed\b|\bseed (db|prod|production)\b|\bsend (emails?|mail|sms|newsletters?|invoices?|notifications?)\b/;
/** A migration or a schema with a verb that applies it, in either order, or a name that is nothing but "migrations". */
const APPLIES_MIGRATION =
  /^(?=.*\b(?:migrations?|schema|sql|ddl|db|database)\b)(?=.*\b(?:apply|exec|execute|upgrade)\b)|^(?=.*\b(?:migrations?|sql|ddl)\b)(?=.*\b(?:run|runner|do|up|latest)\b)|\bmigrator\b|^(?:db )?migrations?(?: [a-z]{2,3})?$/;
const DATA_JOB = /\b(seed|backfill|reindex|import|sync|anonymi[sz]e|cleanup)\b/;

/** Judges a task or script by what it is called, which is often all there is to go by. */
export function noteTaskName(effects: Effects, name: string): void {
  const words = wordsUnlessHarmless(name);
  if (DESTRUCTIVE.test(words) || (DATA.test(words) && DATA_LOSS.test(words))) {
    effects.highRisk('task.destroys', `Judging by its name, "${name}" destroys data. Ask the person to run it.`);
  } else if (OUTWARD.test(words) || APPLIES_MIGRATION.test(words)) {
    effects.external('task.deploys', `Judging by its name, "${name}" changes something beyond the project's files.`);
  }
}

export function changesData(name: string): boolean {
  return DATA_JOB.test(wordsUnlessHarmless(name));
}

function wordsUnlessHarmless(name: string): string {
  const words = wordsOf(name).join(' ');
  return REHEARSAL.test(words) || LOCAL_WORK.test(words) ? '' : words;
}

export function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
}
