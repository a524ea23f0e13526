import { listKeys } from '../components/keys/help.ts';

/** The text of docs/keys.md. */
export function keyDocs(): string {
  const sections = listKeys({ halt: ['Ctrl+\\', 'F12'], focus: ['Ctrl+Q', 'F2'], next: ['F3'] }).map(
    ({ title, about, rows }) => {
      const lines = rows.map(({ keys, does }) => `| ${keys.map((key) => `\`${key}\``).join(' ')} | ${does} |`);
      return [`## ${title}`, about, ['| Keys | Action |', '|---|---|', ...lines].join('\n')]
        .filter(Boolean)
        .join('\n\n');
    },
  );
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}

const INTRODUCTION = `<!-- Generated from components/keys. To update: npm run generate -->

# Keys

The footer shows the keys that work now, and \`?\` lists them all. A key that cannot act says why.

A key that decides something counts only once its card has been on screen and typing has paused for 425 ms, so
nothing that you were typing can approve it. Moving the focus to a card that is already showing needs no pause.
After a decision, the focus goes back to Claude.`;
