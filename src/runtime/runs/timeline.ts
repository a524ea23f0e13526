import type { RunEvent } from '../../engine/events.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { showCommand } from '../../judge/redact-values.ts';
import type { RunHandle } from './run-handle.ts';

/** Who these events are shown as coming from, whoever issued the command that led to them. */
const DOERS: Partial<Record<RunEvent['type'], string>> = {
  'files-written': 'claude',
  'step-started': 'steplamp',
  'proofs-ran': 'steplamp',
  'gate-opened': 'steplamp',
};

/** Gives a function that returns the run's history as text, reading only what is new each time. */
export function followTimeline(handle: RunHandle): () => string {
  const lines: string[] = [];
  const titles = new Map<string, string>();
  const catchUp = handle.journal.replay(({ at, actor, events }) => {
    const time = new Date(at).toLocaleString('sv');
    for (const event of events) {
      if ('steps' in event) for (const { id, title } of event.steps) titles.set(id, title);
      const add = (who: string, text: string): number => lines.push(`${time}  ${who.padEnd(9)} ${oneLine(text)}`);
      for (const text of [describe(event, (id) => titles.get(id) ?? id) ?? []].flat())
        add(DOERS[event.type] ?? actor, text);
      for (const { by, verdict, tool, action } of event.type === 'judged' ? event.verdicts : [])
        if (verdict !== 'allow' || by !== 'rules') add(by === 'person' ? by : 'judge', `${verdict}: ${tool} ${action}`);
    }
  });
  return () => {
    catchUp();
    return lines.join('\n');
  };
}

function describe(event: RunEvent, titleOf: (step: string) => string): string | string[] | undefined {
  switch (event.type) {
    case 'created':
      return `Started (${event.pipeline}): ${event.title}`;
    case 'pipeline-chosen':
      return `The pipeline is ${event.pipeline}`;
    case 'tasks-planned':
      return `Planned ${listSome(event.tasks.map(({ id }) => id))}`;
    case 'step-started':
      return `${titleOf(event.step)} started`;
    case 'work-handed-in':
      return `${titleOf(event.step)} handed in${event.report ? `, ${event.report.status}: ${event.report.summary}` : ''}`;
    case 'step-reopened':
    case 'step-rejected':
      return event.feedback && `${titleOf(event.step)} failed: ${clip(event.feedback, 300)}`;
    case 'sent-back':
      return `Back to ${titleOf(event.step)}`;
    case 'step-ended':
      return event.outcome === 'omitted' ? undefined : `${titleOf(event.step)} ${event.outcome}`;
    case 'proofs-ran':
      return event.proofs.map(({ argv, outcome }) => `${showCommand(argv)}: ${outcome}`);
    case 'files-written':
      return event.edit.paths.length > 0 ? `Wrote ${listSome(event.edit.paths)}` : undefined;
    case 'gate-opened':
      return `Asked: ${event.gate.question}`;
    case 'gate-decided':
      return `${event.keyword}${event.note && `: ${event.note}`}`;
    case 'scope-amended':
      return `Scope widened to ${listSome(event.paths)}`;
    case 'instruction-given':
      return `Instruction ${event.id}: ${event.text}`;
    case 'instruction-withdrawn':
      return `Withdrew instruction ${event.id}`;
    case 'worker-started':
      return `Started a worker for ${titleOf(event.step)}`;
    case 'noted':
      return `Note: ${event.text}`;
    case 'rewound':
      return `Rewound to ${titleOf(event.step)}`;
    case 'reverted':
      return `Reverted ${listSome(event.edit.paths)}`;
    case 'ended':
      return `The run is ${event.how}`;
    case 'baseline-taken':
      return 'Took a new baseline';
    case 'directive-bound':
      return `Bound to the directive ${event.path}`;
    case 'manifest-approved':
      return 'The manifest is approved';
    case 'promoted':
      return 'Promoted';
    case 'undone':
      return 'Put back the latest rewind or revert';
    case 'parked':
      return 'Parked';
    case 'adopted':
      return 'Adopted from another user';
    default:
      return undefined;
  }
}
