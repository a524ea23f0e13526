const TEAM = /^\s*as a team( \(fork\))?\s*[,:]/i;

export function asksForTeam(task: string): boolean {
  return TEAM.test(task);
}

export function asksForForks(task = ''): boolean {
  return TEAM.exec(task)?.[1] !== undefined;
}
