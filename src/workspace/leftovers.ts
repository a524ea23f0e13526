import { readdir, readFile } from 'node:fs/promises';
import { execa } from 'execa';

export function signalGroup(leader: number, signal: NodeJS.Signals): void {
  send(-leader, signal);
}

/** Ends the processes that inherited the variable `marker`. That finds a command's children after they leave its group. */
export async function endMarked(marker: string): Promise<void> {
  const pids = process.platform === 'linux' ? await markedInProc(`${marker}=`) : await markedInPs(`${marker}=`);
  for (const pid of pids) send(pid, 'SIGKILL');
}

async function markedInProc(variable: string): Promise<number[]> {
  const marked: number[] = [];
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    const environment = await readFile(`/proc/${pid}/environ`).catch(() => '');
    if (environment.includes(variable)) marked.push(Number(pid));
  }
  return marked;
}

async function markedInPs(variable: string): Promise<number[]> {
  const { stdout } = await execa('ps', ['-xEww', '-o', 'pid=,command='], { lines: true, reject: false });
  return stdout.filter((line) => line.includes(variable)).map((line) => Number.parseInt(line, 10));
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}
