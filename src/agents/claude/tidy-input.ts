import { isMapping } from '../../store/formats/conform.ts';

const UPPER_CASE = new Set(['status', 'decision']);
const LOWER_CASE = new Set(['severity', 'result', 'risk', 'tier', 'verifier']);
const NAMES = new Set(['id', 'blockedBy']);

/** Corrects small mistakes whose meaning is clear, since after a refusal the model must send its whole report again. */
export function tidyInput(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => tidyInput(item, key)).filter((item) => item !== undefined);
  if (isMapping(value)) {
    const entries = Object.entries(value).map(([name, item]) => [name, tidyInput(item, name)] as const);
    const given = entries.filter(([, item]) => item !== undefined);
    return given.length > 0 || key === '' ? Object.fromEntries(given) : undefined;
  }
  if (typeof value === 'number' && NAMES.has(key)) return String(value);
  if (typeof value !== 'string') return value ?? undefined;
  if (UPPER_CASE.has(key)) return value.toUpperCase() || undefined;
  if (LOWER_CASE.has(key)) return value.toLowerCase() || undefined;
  return value.replace(/^`([^`\n]+)`$/, '$1') || undefined;
}
