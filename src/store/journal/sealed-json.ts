import { knownSecretsIn, learnValues } from '../../judge/known-secrets.ts';
import { redactValue } from '../../judge/redact-values.ts';
import type { SigningKey } from './signing-key.ts';

// A proof command may hold a password and must still run later, so such values are encrypted as well as masked.

const SEALED = '$sealed';
/** Which parts are secret. A later process may have another environment, or a `.env` that no longer holds them. */
const KNOWN = '$known';

/** JSON in which a value that holds a secret is masked, beside an encrypted copy. */
export function stringifySealed(value: object, key: SigningKey): string {
  return JSON.stringify(value, (name, each: unknown) => {
    const masked = name === SEALED || name === KNOWN || name === 'masked' ? each : redactValue(name, each);
    if (Object.is(masked, each)) return each;
    const known = [each].flat().flatMap((text) => knownSecretsIn(String(text)));
    const sealedKnown = known.length > 0 ? key.seal(JSON.stringify(known)) : undefined;
    return { [SEALED]: key.seal(JSON.stringify(each)), [KNOWN]: sealedKnown, masked };
  });
}

/** With another user's key, such values stay masked. */
export function parseSealed<Value>(text: string, key: SigningKey): Value {
  // A reviver makes parsing several times slower.
  if (!text.includes(`"${SEALED}":`)) return JSON.parse(text);
  return JSON.parse(text, (_, each) => {
    if (typeof each?.[SEALED] !== 'string') return each;
    const opened = key.unseal(each[SEALED]);
    if (opened === undefined) return each.masked;
    if (typeof each[KNOWN] === 'string') learnValues(JSON.parse(key.unseal(each[KNOWN]) ?? '[]'));
    return JSON.parse(opened);
  });
}
