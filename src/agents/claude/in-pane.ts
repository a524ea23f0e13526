import type { Host } from '../../terminal/host.ts';
import type { AgentEvent } from '../agent.ts';
import type { RunProcess } from './process.ts';

/** Runs each Claude as the interactive program that people know, in a pane of its own among those of a checkout. */
export function inPanes(host: Host, root: string): RunProcess {
  const emitters = new Map<string, (event: AgentEvent) => void>();
  const watched = new Map<() => void, string>();
  host.on('activity', (activity, id) => emitters.get(id)?.({ type: 'activity', activity }));
  host.on('typed', (typed, id) => emitters.get(id)?.({ type: 'typed', ...typed }));
  host.on('exit', (exit, id) => {
    const emit = emitters.get(id);
    emitters.delete(id);
    emit?.({ type: 'exited', ...exit });
  });
  host.on('tabs', () => {
    for (const [resolve, id] of watched) if (id !== host.shown && watched.delete(resolve)) resolve();
  });

  return (program, { id: ownId, label, role }, emit) => {
    const id = `${ownId} in ${root}`;
    emitters.set(id, emit);
    const args = role ? [...program.args, '--', role.opening] : program.args;
    host.start({ ...program, args }, { id, label, group: root });
    return {
      send: (text) => host.type(text, id),
      mark: (mark) => host.describe(id, { mark }),
      untilUnwatched: () => new Promise((resolve) => (host.shown === id ? watched.set(resolve, id) : resolve())),
      end: () => host.end(id),
      close: () => host.close(id),
    };
  };
}
