import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { Refusal } from '../../engine/errors.ts';

/** Carries one hook from standard input to the supervisor, and its answer back. */
export async function relayHook(connectionFile: string): Promise<void> {
  const { url, headers } = JSON.parse(readFileSync(connectionFile, 'utf8')) as {
    url: string;
    headers: Record<string, string>;
  };
  const outgoing = process.stdin.pipe(request(url, { method: 'POST', headers, agent: false }));
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  if (response.statusCode !== 200)
    throw new Refusal(
      `steplamp refused this session's start-up hook (HTTP ${response.statusCode}), so the session is not guarded. Start steplamp again.`,
    );
  await pipeline(response, process.stdout);
}
