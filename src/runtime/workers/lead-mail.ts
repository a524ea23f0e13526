import { quoted } from '../../agents/claude/brief.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import { isOverBudget } from '../../engine/cost.ts';
import { type Decision, LEAD } from '../../engine/run.ts';
import { currentGate, isLive } from '../../engine/steps.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { hasOwnWork } from '../checks/drive.ts';
import type { DrivenRun } from '../supervision.ts';
import { termsOf } from './gate-terms.ts';
import type { Message } from './outbox.ts';
import type { Worker } from './worker.ts';

const LONGEST_TYPED_NOTE = 500;

export interface MailOptions {
  /** What wakes the lead for its next step. */
  wakeText: string;
  /** The sidebar is folded away, so a gate's terms must be printed where APPROVE can be typed. */
  showsTerms: boolean;
}

/** The prompts that are due to the lead. Each costs a request, so it gets one only with a step to do or news to tell. */
export function mailForLead(lead: Worker, options: MailOptions): Message[] {
  const driven = lead.driven();
  const messages = journalledMessages(lead);
  if (!driven) return messages;
  const isChecking = !driven.driver.failure && (driven.driver.isBusy || hasOwnWork(driven.handle.run));
  if (isChecking) return messages;
  const due = [...decisionsFor(lead, driven), ...messages];
  return due.length > 0 || lead.turn.isWorking || lead.isPaused ? due : wakeFor(lead, driven, options);
}

function hasSomethingToDo(lead: Worker, { handle }: DrivenRun): boolean {
  if (isOverBudget(handle.run)) return false;
  return lead.move !== undefined || (handle.run.ended === 'completed' && lead.shared.isAttended);
}

function wakeFor(lead: Worker, driven: DrivenRun, { wakeText, showsTerms }: MailOptions): Message[] {
  const { handle } = driven;
  const { run } = handle;
  if (lead.turn.awaitsMove && hasSomethingToDo(lead, driven))
    return [{ key: 'wake', text: run.ended ? 'SUMMARISE the run, which is over.' : wakeText }];
  const gate = showsTerms && isLive(run) ? currentGate(run) : undefined;
  const isUntold = gate && gate.hash !== lead.told.gate && termsOf(handle, gate);
  return isUntold ? [{ key: `terms ${gate.hash}`, text: 'Show what I am asked to approve.', isForPerson: true }] : [];
}

/** The gate decisions to send to the lead. If it has no step, none is sent: other workers read them in their briefs. */
function decisionsFor(lead: Worker, driven: DrivenRun): Message[] {
  const { handle, awaitedGates } = driven;
  const waiting = handle.run.decisions.filter(
    ({ delivered, by, gate }) => !delivered && by === 'person' && !awaitedGates.has(gate),
  );
  const messages = waiting.map((decision) => ({
    ...worded(decision),
    key: `${handle.id}/${decision.gate}`,
    onDelivered: () => void handle.issue('steplamp', { type: 'acknowledge', gate: decision.gate }),
  }));
  if (hasSomethingToDo(lead, driven) || (lead.turn.isWorking && handle.run.parked)) return messages;
  for (const { onDelivered } of messages) onDelivered();
  if (messages.length > 0 && !lead.turn.isWorking) lead.advance({ type: 'awaits', awaitsMove: true });
  return [];
}

/** Interrupts, and answers to another plugin's gates. */
function journalledMessages({ shared: { checkout } }: Worker): Message[] {
  const { store, lockHolder } = checkout;
  if (lockHolder !== undefined) return [];
  return store
    .state()
    .messages.filter(({ to, state }) => to === LEAD && state === 'undelivered')
    .map(({ id, text, interrupt }) => ({
      key: id,
      text,
      standsAlone: interrupt !== 'abort',
      context:
        interrupt === 'report_status'
          ? 'Say briefly where you stand, ending with a STATUS line, then carry on.'
          : undefined,
      onDelivered: () => void store.issue('steplamp', { type: 'mark', id, state: 'acknowledged' }),
    }));
}

function worded({ keyword, note, question }: Decision): Pick<Message, 'text' | 'context'> {
  const about = `That is the person's answer to: "${oneLine(question)}"`;
  if (!note) return { text: keyword, context: about };
  if (note.length <= LONGEST_TYPED_NOTE && !note.includes('\n'))
    return { text: `${keyword}: ${oneLine(note)}`, context: about };
  return {
    text: `${keyword}: see my note`,
    context: `${about} Their note (${toolName('brief')} has all of it):\n${quoted(clip(note, 5000))}`,
  };
}
