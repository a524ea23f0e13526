import type { Gate } from '../../engine/run.ts';
import { oneLine } from '../../engine/text.ts';
import { showCommand } from '../../judge/redact-values.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { scopeIn } from '../runs/run-handle.ts';

/** The scope and commands that APPROVE would permit, to print in the pane when the sidebar cannot show them. */
export function termsOf({ run, store }: RunHandle, gate: Gate): string | undefined {
  const manifest = gate.approvesManifest ? run.manifest?.value : undefined;
  const scope = manifest && scopeIn(store, manifest, []);
  const terms = [
    ...(scope ? [`May write: ${scope.allowed.join(', ')}`] : []),
    ...(scope?.forbidden.length ? [`May not write: ${scope.forbidden.join(', ')}`] : []),
    ...(gate.commands ?? []).map((argv) => `Will run: ${showCommand(argv)}`),
    ...(gate.doubts ?? []),
  ];
  return terms.length > 0 ? [gate.question, ...terms].map(oneLine).join('\n') : undefined;
}
