import type { Finding } from './evidence.ts';
import { planFaults } from './plan-faults.ts';
import type { Report, Run, Step } from './run.ts';
import { needsReport } from './steps.ts';

/** Why a report does not do for its step. A report of trouble needs no results. */
export function reportFaults(run: Run, step: Step, report: Report | undefined, hasManifest: boolean): string[] {
  if (!report) return needsReport(step) ? [`${step.title} ends with a report, not with a claim.`] : [];
  if (report.status === 'BLOCKED' || report.status === 'NEEDS_CONTEXT') return [];
  if (report.status === 'PARTIAL' && step.report !== 'refinement') return [];
  switch (step.report) {
    case 'manifest':
      return hasManifest ? [] : ['"manifest" is missing.'];
    case 'plan':
      if (run.taskSteps.length === 0) return [];
      return report.tasks?.length ? planFaults(run, report.tasks) : ['"tasks" needs at least one task.'];
    case 'criteria':
      return report.criteria?.some(({ result }) => result !== 'not_applicable')
        ? []
        : ['"criteria" needs a result for each acceptance criterion, and at least one that applies.'];
    case 'findings':
      if (!report.findings) return ['"findings" is missing. Send an empty list if there are none.'];
      return report.status === 'ERRORS_REMAINING' && report.findings.length === 0
        ? ['The status says that errors remain, yet "findings" lists none.']
        : [];
    case 'decision':
      return report.decision ? [] : ['"decision" is missing.'];
    default:
      return [];
  }
}

function isBlocking({ severity }: Finding): boolean {
  return severity === 'blocker' || severity === 'critical';
}

/** What a review holds against the work, one line each. */
export function objectionsIn(report: Report | undefined): string[] {
  const unmet = report?.criteria?.filter(({ result }) => result === 'partial' || result === 'not_met') ?? [];
  return [
    ...unmet.map(({ result, text, evidence }) => `${result.replace('_', ' ')}: ${text} (${evidence})`),
    ...(report?.findings?.filter(isBlocking) ?? []).map(
      ({ severity, title, evidence, fix }) => `${severity}: ${title} (${evidence})${fix ? `. Fix: ${fix}` : ''}`,
    ),
  ];
}
