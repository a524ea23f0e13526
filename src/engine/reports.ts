import type { Finding } from './evidence.ts';
import { planFaults } from './plan-faults.ts';
import type { Report, Run, Step } from './run.ts';
import { needsReport } from './steps.ts';

/** What is missing from a step's report. A BLOCKED, NEEDS_CONTEXT or PARTIAL report needs no results. */
export function reportFaults(run: Run, step: Step, report: Report | undefined, hasManifest: boolean): string[] {
  if (!report) return needsReport(step) ? [`${step.title} needs a report, so step_done cannot end it.`] : [];
  if (report.status === 'BLOCKED' || report.status === 'NEEDS_CONTEXT') return [];
  if (report.status === 'PARTIAL' && step.report !== 'refinement') return [];
  const unwanted = unwantedFields(run, step, report, hasManifest);
  if (unwanted.length > 0) return unwanted;
  switch (step.report) {
    case 'choice':
      return report.question && report.options?.length
        ? []
        : ['"options" needs one line for each option, and "question" your recommendation.'];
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

/** Errors for `manifest` or `tasks` in a report whose step cannot set them, so that neither is silently ignored. */
function unwantedFields(run: Run, step: Step, { tasks }: Report, hasManifest: boolean): string[] {
  // A planner may change the manifest only while a gate that shows the change is still to come.
  const takesManifest =
    step.report === 'manifest' || (step.report === 'plan' && (!run.approvedManifest || step.gate !== undefined));
  return [
    ...(hasManifest && !takesManifest
      ? ['This step cannot change the manifest. Leave "manifest" out, and say in your summary what should change.']
      : []),
    ...(tasks && step.report !== 'plan' ? ['Only the plan has "tasks". Leave them out.'] : []),
  ];
}

function isBlocking({ severity }: Finding): boolean {
  return severity === 'blocker' || severity === 'critical';
}

/** A review's unmet criteria and blocking findings, one line each. */
export function objectionsIn(report: Report | undefined): string[] {
  const unmet = report?.criteria?.filter(({ result }) => result === 'partial' || result === 'not_met') ?? [];
  return [
    ...unmet.map(({ result, text, evidence }) => `${result.replace('_', ' ')}: ${text} (${evidence})`),
    ...(report?.findings?.filter(isBlocking) ?? []).map(
      ({ severity, title, evidence, fix }) => `${severity}: ${title} (${evidence})${fix ? `. Fix: ${fix}` : ''}`,
    ),
  ];
}
