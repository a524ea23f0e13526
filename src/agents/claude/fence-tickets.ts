import { setImmediate, setTimeout } from 'node:timers/promises';
import { type IssuedTicket, issueTicket, type Ticket } from '../../workspace/fence/launcher.ts';
import type { AgentListener, Call } from '../agent.ts';
import { sandboxCloser } from './sandbox-links.ts';

/** A command in the background is reported as ended once it is spawned, which may be before it has read its ticket. */
const START_GRACE_MS = 10_000;

/** Carries out the `fence` of each reply, by leaving a ticket for this Claude's launcher until the call is over. */
export function withFenceTickets(dir: string, listener: AgentListener): AgentListener {
  const issued = new Map<string, { call: Call; ticket: IssuedTicket }>();
  const closeInSandbox = sandboxCloser(dir);
  let isLauncherUsed = false;
  let hasSandbox = false;

  async function prepare(fence: () => Promise<Ticket>): Promise<Ticket> {
    const ticket = await fence();
    closeInSandbox(ticket.closed);
    hasSandbox = ticket.hasSandbox;
    return ticket;
  }

  function withdraw(isOver: (call: Call) => boolean): void {
    for (const [id, { call, ticket }] of issued) {
      if (!isOver(call)) continue;
      issued.delete(id);
      const mayStartLate = isInBackground(call) && !ticket.wasUsed();
      ticket.ready
        .then(() => mayStartLate && setTimeout(START_GRACE_MS, undefined, { ref: false }))
        .then(ticket.withdraw, ticket.withdraw);
    }
  }

  return async (event, signal) => {
    switch (event.type) {
      case 'call': {
        const { call } = event;
        const reply = await listener(event, signal);
        const { fence } = reply;
        // With no run, nothing is closed.
        if (!fence && !reply.refusal && typeof call.input.command === 'string') closeInSandbox([]);
        if (!fence) return reply;
        // A launcher that is in use holds the command, so the reply can go first. Otherwise the reply has to wait.
        const prepared = isLauncherUsed && !hasSandbox ? undefined : await prepare(fence);
        const ticket = issueTicket(dir, async () => prepared ?? setImmediate().then(() => prepare(fence)));
        // On a full disk the ticket stays empty, so the command waits until Claude gives up on it.
        ticket.ready.catch(() => {});
        issued.set(call.id, { call, ticket });
        return reply;
      }
      case 'call-ended': {
        const { call, hasFailed } = event;
        const wasUsed = issued.get(call.id)?.ticket.wasUsed();
        const wasUnfenced = !hasFailed && !isInBackground(call) && wasUsed === false;
        if (wasUsed || wasUnfenced) isLauncherUsed = !wasUnfenced;
        withdraw(({ id }) => id === call.id);
        return listener({ ...event, wasUnfenced }, signal);
      }
      case 'helper-paused':
        withdraw(({ helper }) => helper === event.helper);
        break;
      case 'batch-ended':
      case 'turn-ending':
      case 'turn-cut-short':
        withdraw(({ helper }) => helper === undefined);
        break;
    }
    return listener(event, signal);
  };
}

function isInBackground({ tool, input }: Call): boolean {
  return tool === 'Monitor' || input.run_in_background === true;
}
