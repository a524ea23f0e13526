import { basename } from 'node:path';
import type { ActionClass, VerdictWord } from '../../engine/evidence.ts';
import { isMapping } from '../../store/formats/conform.ts';
import { openYaml } from '../../store/formats/yaml-file.ts';
import type { VerdictView } from '../../view/model.ts';
import { attempt, type FileInfo, type Files, type Row, readEnd, readRows, readStart } from '../disk.ts';
import { textOf, timeOf } from '../scan.ts';

const CLASSES: ActionClass[] = ['read_only', 'reversible_write', 'external_facing', 'high_risk'];
const WORDS: VerdictWord[] = ['allow', 'block', 'revise', 'escalate'];
const MOST_LOGGED = 200;

/** The decisions of the plugin's judge, and its hooks' denials, oldest first. */
export function verdictsIn(files: Files): VerdictView[] {
  const log = files.get('judge-log.yaml');
  const logged = loggedActions(log);
  const pending = yamlIn(readStart(files.get('pending-action.yaml')), 'pending_action');
  const unlogged = [...files]
    .filter(([name]) => /^judge-decisions\/.*\.ya?ml$/.test(name))
    .filter(([name]) => !logged.some(({ action_id }) => action_id === idOf(name)))
    .map(([name, file]) => {
      const { verdict, reason, action_id = idOf(name) } = yamlIn(readStart(file), 'judge_decision');
      const action = pending.action_id === action_id ? pending : {};
      return toVerdict({ ...action, action_id, judge_verdict: verdict, judge_reason: reason }, file);
    });
  const verdicts = [...logged.map((row) => toVerdict(row, log)), ...unlogged, ...hookDenials(files)];
  return verdicts.flat().sort((a, b) => a.at - b.at);
}

function idOf(name: string): string {
  return basename(name).replace(/\.ya?ml$/, '');
}

function yamlIn(text: string, wrapper: string): Row {
  const raw = attempt(() => openYaml(text, wrapper).raw) ?? {};
  const inner = raw[wrapper];
  return isMapping(inner) ? inner : raw;
}

/** Each entry is parsed alone, so that one cut short or badly quoted loses only itself. */
function loggedActions(log: FileInfo | undefined): Row[] {
  const text = readEnd(log);
  const indent = /^( *)- (?:action_id|tool|timestamp):/m.exec(text)?.[1];
  if (indent === undefined) return [];
  const entries = text.split(new RegExp(`^${indent}- `, 'm')).slice(1);
  return entries.slice(-MOST_LOGGED).map((entry) => yamlIn(`${indent}  ${entry.split(/\n(?=\w)/, 1)[0]}`, ''));
}

function toVerdict(row: Row, file: FileInfo | undefined): VerdictView[] {
  const disposition = textOf(row.disposition);
  const said = disposition.replace('confirmed', 'allow') || textOf(row.judge_verdict).toLowerCase();
  const verdict = WORDS.find((word) => said.includes(word));
  if (!verdict) return [];
  const given = isMapping(row.arguments) ? (row.arguments.command ?? row.arguments.file_path) : undefined;
  return [
    {
      tool: textOf(row.tool) || 'action',
      action: textOf(given ?? row.arguments ?? row.action_id),
      class: CLASSES.find((known) => known === row.class) ?? 'external_facing',
      verdict,
      reason: textOf(row.judge_reason ?? row.revision_instruction) || disposition.replace('_', ' '),
      by: disposition.startsWith('human') ? 'person' : disposition.startsWith('auto') ? 'rules' : 'model',
      at: timeOf(row.timestamp) ?? file?.changedAt ?? 0,
    },
  ];
}

function hookDenials(files: Files): VerdictView[][] {
  const file = files.get('hook-events.jsonl');
  return readRows(file?.path).map(({ message, timestamp }) => {
    const reason = /denied tool call: (.*)/.exec(textOf(message))?.[1];
    const at = timeOf(timestamp) ?? file?.changedAt ?? 0;
    return reason
      ? [{ tool: 'hook', action: 'a tool call', class: 'reversible_write', verdict: 'block', reason, by: 'rules', at }]
      : [];
  });
}
