/** Such as `12s`, `4m`, `1h 5m` or `3d`. */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
}

/** Never in seconds: an idle screen does not tick, and would soon be wrong. */
export function formatAge(at: number, now: number): string {
  return now - at < 60_000 ? 'just now' : `${formatDuration(now - at)} ago`;
}
