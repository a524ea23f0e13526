import { redactAll } from '../../judge/redact-values.ts';
import { authorOf, dateOf } from '../../memory/entry.ts';
import { Memory } from '../../memory/memory.ts';
import type { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import type { MemoryView } from '../../view/model.ts';

const WAIT_FOR_MEM0_MS = 30_000;

export function listMemory({ store, config }: ProjectSetup): MemoryView[] {
  return new Memory(store, config.memory.mem0).list().map((entry) => {
    const { id, kind, text, about, run, paths } = entry;
    return redactAll({ id, kind, text, about, run, paths, author: authorOf(entry), date: dateOf(entry) });
  });
}

/** Mem0 is told in the background. If that fails, the next exchange with it removes the entry. */
export function forget({ store, config }: ProjectSetup, id: string): void {
  const { mem0 } = config.memory;
  const memory = new Memory(store, mem0);
  memory.forget(memory.find(id));
  if (!mem0) return;
  import('../../memory/mem0/sync.ts')
    .then(({ syncMem0 }) => syncMem0(store, mem0, AbortSignal.timeout(WAIT_FOR_MEM0_MS)))
    .catch(() => {});
}
