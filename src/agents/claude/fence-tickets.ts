import { type IssuedTicket, issueTicket } from '../../workspace/fence/launcher.ts';
import type { AgentListener, Call } from '../agent.ts';

/** A command in the background is reported as ended once it is spawned, which may be before it has read its ticket. */
const START_GRACE_MS = 10_000;

/** Carries out the `fence` of each reply, by leaving a ticket for this Claude's launcher until the call is over. */
export function withFenceTickets(dir: string, listener: AgentListener): AgentListener {
  const issued = new Map<string, { call: Call; ticket: IssuedTicket }>();

  function withdraw(isOver: (call: Call) => boolean): void {
    for (const [id, { call, ticket }] of issued) {
      if (!isOver(call)) continue;
      issued.delete(id);
      if (isInBackground(call) && !ticket.wasUsed()) setTimeout(ticket.withdraw, START_GRACE_MS).unref();
      else ticket.withdraw();
    }
  }

  return async (event, signal) => {
    switch (event.type) {
      case 'call': {
        const { call } = event;
        const reply = await listener(event, signal);
        if (reply.fence) issued.set(call.id, { call, ticket: issueTicket(dir, reply.fence) });
        return reply;
      }
      case 'call-ended': {
        const { call, hasFailed } = event;
        const wasUnfenced = !hasFailed && !isInBackground(call) && issued.get(call.id)?.ticket.wasUsed() === false;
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
