const RESET = /\bresets (?:(\w{3}) (\d{1,2})(?:, (\d{4}))?(?:,| at) )?(\d{1,2})(?::(\d\d))?\s?([ap])m\b/i;
const MONTHS = 'janfebmaraprmayjunjulaugsepoctnovdec';
const HOUR_MS = 3_600_000;

/**
 * When a usage limit resets, from Claude Code's message, such as "You've hit your 5-hour limit · resets 3:30pm (UTC)".
 * That is in this machine's time zone and drops the seconds, so the result may be just past.
 */
export function resetTimeIn(message: string, now = Date.now()): number | undefined {
  const [, month, day, year, hour, minute = 0, half] = RESET.exec(message) ?? [];
  if (!hour) return undefined;
  const time = new Date(now);
  if (month) time.setFullYear(Number(year ?? time.getFullYear()), MONTHS.indexOf(month.toLowerCase()) / 3, Number(day));
  time.setHours((Number(hour) % 12) + (half?.toLowerCase() === 'p' ? 12 : 0), Number(minute), 0, 0);
  if (time.getTime() >= now - HOUR_MS / 6) return time.getTime();
  return month ? time.setFullYear(time.getFullYear() + 1) : time.setDate(time.getDate() + 1);
}
