import { describeError, Refusal } from '../../engine/errors.ts';
import { countKnownSecrets } from '../../judge/known-secrets.ts';
import { redact } from '../../judge/redact.ts';
import { redactAll } from '../../judge/redact-values.ts';
import type { RunSummary, VerdictView, View } from '../../view/model.ts';

let masked = new WeakMap<VerdictView, VerdictView>();
let secretsKnown = 0;

/** A copy of the view with its secrets masked. Verdicts are most of it and never change, so each is masked once. */
export function maskView(view: View): View {
  const count = countKnownSecrets();
  if (count !== secretsKnown) masked = new WeakMap();
  secretsKnown = count;
  const { run } = view;
  const rest = redactAll({ ...view, verdicts: [], run: run && { ...run, verdicts: [] } });
  return {
    ...rest,
    verdicts: view.verdicts.map(maskVerdict),
    run: run && rest.run && { ...rest.run, verdicts: run.verdicts.map(maskVerdict) },
  };
}

/** An id stays whole, since the screen sends it back to choose the run. */
export function maskRuns(runs: RunSummary[]): RunSummary[] {
  return runs.map((run) => ({ ...redactAll(run), id: run.id }));
}

export function rethrowMasked(error: unknown): never {
  throw maskedError(error);
}

export function maskedError(error: unknown): Error {
  return new Refusal(redact(describeError(error)));
}

function maskVerdict(verdict: VerdictView): VerdictView {
  const copy = masked.get(verdict) ?? redactAll(verdict);
  masked.set(verdict, copy);
  return copy;
}
