import { isFlag, mayBeValue } from '../pattern.ts';
import { CHANGES, DESTROYS, STARTS } from '../verbs.ts';

/** Verbs that only read, alone or with a suffix, as in `show-tags`. */
export const READING_VERB =
  /^(?:list|ls|describe|show|get|read|tail|cat|info|version|help|exists|validate|what-if|logs?|status|search|find|check|query|wait|view|inspect|retrieve|lookup|history|diff|lint)(?:-|$)/;
const OTHER_VERB = /^(?:ssh|scp|cp|mv|rsync|sync|up|down|call|connect|import|link|unset|login|new|dev|serve)$/;
/** These name a group of commands when a reading verb follows at once, as in `fly scale show`. */
const MAY_BE_GROUP = /^(?:scale|schedule|rollout|restore|import|sync|share|transfer|invite|trigger|request)$/;
const DEEPEST = 8;

/**
 * The verb of a command that has groups before it and names after it: `logs` in `az container logs -n api`, and
 * `start` in `gcloud compute instances start list-server`.
 */
export function verbOf(program: string, args: readonly string[]): string {
  const words = args
    .filter((arg, at) => !isFlag(arg) && !mayBeValue(args, at))
    .slice(0, DEEPEST)
    .flatMap((word, at) => (at === 0 ? word.split(':') : word))
    .filter((word) => word !== 'alpha' && word !== 'beta');
  // These two take every name as an option, so the verb is always their last word.
  if (program === 'az' || program === 'oci') return words.at(-1) ?? '';
  const isVerb = (word: string, at: number): boolean => {
    const isGroup = program === 'gcloud' && at === 0 && words.length > 1;
    if (
      isGroup ||
      /^logs?$/.test(word) ||
      (MAY_BE_GROUP.test(word) && /^(?:list|ls|show|status|describe)$/.test(words[at + 1] ?? ''))
    )
      return false;
    const [head = ''] = word.split('-');
    return (
      READING_VERB.test(word) || OTHER_VERB.test(word) || [CHANGES, DESTROYS, STARTS].some((verbs) => verbs.has(head))
    );
  };
  return words.find(isVerb) ?? words.find((word) => /^logs?$/.test(word)) ?? '';
}
