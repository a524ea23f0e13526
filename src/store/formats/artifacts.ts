import * as z from 'zod';
import { Refusal } from '../../engine/errors.ts';
import type { Task } from '../../engine/pipeline.ts';
import type { Report } from '../../engine/run.ts';
import { writeStatusLine } from '../../engine/status-line.ts';
import { oneLine, visible } from '../../engine/text.ts';
import { spellTask, tasksSchema } from './task-schema.ts';
import { formatYaml, parseYaml } from './yaml-file.ts';

const TASKS_FENCE = '```yaml tasks';

/** Renders a report as Markdown. The lists and the STATUS line come from its typed fields, never from its prose. */
export function renderArtifact(title: string, body: string, report: Report): string {
  const { status, summary, criteria, findings, settled, options, question, decision, tasks } = report;
  const sections = [
    /^\s*# /.test(body) ? undefined : `# ${oneLine(title)}`,
    visible(body).trim() || visible(summary),
    decision && `**Decision: ${decision}**`,
    section(
      'Criteria',
      criteria,
      ({ result, text, evidence }) => `**${result.replace('_', ' ')}**: ${text} (${evidence})`,
    ),
    section(
      'Findings',
      findings,
      (each) => `**${each.severity}**: ${each.title} (${each.evidence})${each.fix ? `. Fix: ${each.fix}` : ''}`,
    ),
    section('Settled from the code', settled, (each) => `${each.question} ${each.answer}`),
    section('Options', options, (option) => option),
    question && `## Open question\n\n${oneLine(question.text)} Recommended: ${oneLine(question.recommended)}`,
    tasks && `## Tasks\n\n${TASKS_FENCE}\n${formatYaml(tasks.map(spellTask))}\`\`\``,
    writeStatusLine({ status, detail: visible(summary) }),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

/** Reads back the tasks of a plan that a person may have edited. */
export function readPlanTasks(text: string, label: string): Task[] {
  const lines = text.split(/\r\n?|\n/);
  const start = lines.findLastIndex((line) => line.trimEnd() === TASKS_FENCE);
  const end = lines.findIndex((line, index) => index > start && line.trimEnd() === '```');
  if (start < 0 || end < 0)
    throw new Refusal(`${label} has no list of tasks. Put it in a block that opens with ${TASKS_FENCE}.`);
  // Blank lines stand in for the prose, so that an error names the file's own line.
  const yaml = `${'\n'.repeat(start)}tasks:\n${lines.slice(start + 1, end).join('\n')}`;
  return parseYaml(yaml, z.object({ tasks: tasksSchema.min(1) }), label).tasks;
}

function section<Item>(heading: string, items: Item[] | undefined, line: (item: Item) => string): string | undefined {
  return (
    items &&
    [`## ${heading} (${items.length})\n`, ...items.map((item) => `- ${oneLine(line(item))}`)].join('\n').trimEnd()
  );
}
