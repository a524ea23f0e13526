import { countKnownSecrets } from '../../judge/known-secrets.ts';
import { redactAll } from '../../judge/redact-values.ts';
import type { VerdictView, View } from '../../view/model.ts';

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

function maskVerdict(verdict: VerdictView): VerdictView {
  const copy = masked.get(verdict) ?? redactAll(verdict);
  masked.set(verdict, copy);
  return copy;
}
