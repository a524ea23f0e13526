import { stemmer } from 'stemmer';

const COMMON = new Set(
  `a about after all also an and any are as at be been before but by can could did do does each for from had has have
  how i if in instead into is it its just me more my no not now of on one only or our out please should so some than
  that the their them then there these they this those to too up us was we were what when where which while who why
  will with would you your`.split(/\s+/),
);

/** The stems of a text's words, with names such as `maxItems`, `max_items` and `src/max-items.ts` taken apart. */
export function termsOf(text: string): string[] {
  const words = text
    .replace(/(\p{Ll}|\d)(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    // These scripts put no spaces between words, so each character counts as one.
    .match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\P{L}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+\d*|\d+/gu);
  return (words ?? []).filter((word) => !COMMON.has(word)).map(stemmer);
}
