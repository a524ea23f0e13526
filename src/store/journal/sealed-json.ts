import { redactValue } from '../../judge/redact-values.ts';
import type { SigningKey } from './signing-key.ts';

// A proof command may hold a password and must still run later, so such values are encrypted as well as masked.

const SEALED = '$sealed';

/** JSON in which a value that holds a secret is masked, beside an encrypted copy. */
export function stringifySealed(value: object, key: SigningKey): string {
  return JSON.stringify(value, (name, each: unknown) => {
    const masked = name === SEALED || name === 'masked' ? each : redactValue(name, each);
    return Object.is(masked, each) ? each : { [SEALED]: key.seal(JSON.stringify(each)), masked };
  });
}

/** With another user's key, such values stay masked. */
export function parseSealed<Value>(text: string, key: SigningKey): Value {
  // A reviver makes parsing several times slower.
  if (!text.includes(`"${SEALED}":`)) return JSON.parse(text);
  return JSON.parse(text, (_, each) => {
    if (typeof each?.[SEALED] !== 'string') return each;
    const opened = key.unseal(each[SEALED]);
    return opened === undefined ? each.masked : JSON.parse(opened);
  });
}
