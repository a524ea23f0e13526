import { toolName } from '../agents/claude/tool-names.ts';
import type { ModelRequest, Reply, ReplyBlock, Responder } from './scripted-api.ts';

export type Line = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

export interface Scene {
  /** The step's title, as its brief gives it. */
  title: string;
  brief: string;
  /** How many times this step has been briefed, from 1. */
  take: number;
}

export interface Play {
  /** What the step's worker says and does, one line for each request. */
  linesFor(scene: Scene): Line[];
  /** What the lead says when it has no move, by default the move itself. */
  atRest?(move: string): string;
}

/** A model that follows steplamp's next move to the letter, and acts out each step from a script. */
export function scriptedModel(play: Play): Responder {
  const queues = new Map<string, Line[]>();
  const takes = new Map<string, number>();
  return (request) => {
    if (request.thread === 'side') return undefined;
    const thread = request.agentId ?? 'lead';
    const title = /(?:^|context: )## Your step\n(.*)/m.exec(request.news)?.[1];
    if (title !== undefined) {
      const take = (takes.get(title) ?? 0) + 1;
      takes.set(title, take);
      queues.set(thread, [...play.linesFor({ title, brief: request.news, take })]);
    }
    const line = queues.get(thread)?.shift() ?? (request.agentId ? agentsMove(request) : leadsMove(request, play));
    return typeof line === 'function' ? line(request) : line;
  };
}

export function call(name: string, input: object = {}): ReplyBlock {
  return { tool: toolName(name), input };
}

function agentsMove({ news }: ModelRequest): Reply {
  return /hand in again|report again|is still open/.test(news) ? call('brief') : 'Handed in.';
}

function leadsMove({ news }: ModelRequest, { atRest }: Play): Reply {
  const move = news.slice(Math.max(0, news.lastIndexOf('[steplamp] ')));
  if (/^Next: do |No file has changed/m.test(move)) return call('brief');
  return atRest?.(move) ?? 'Waiting.';
}
