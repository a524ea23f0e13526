import { styleText } from 'node:util';

type Styles = [line: RegExp, style: Parameters<typeof styleText>[0]][];

const OF_STEPS: Styles = [
  [/^ {2}✓ /, 'green'],
  [/^ {2}× /, 'red'],
  [/^ {2}[◆?] |^Waiting for you: /, 'yellow'],
  [/^ {2}[●◐] /, 'bold'],
  [/^Halted: /, 'red'],
];

const OF_DIFFS: Styles = [
  [/^(?:diff --git|\+\+\+|---) /, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-| OUT OF SCOPE$/, 'red'],
];

/** Colours whole lines. Control characters in `text` must have been escaped already. */
export function coloured(text: string): string {
  let styles = OF_STEPS;
  return text.replace(/^.+$/gm, (line) => {
    if (line.startsWith('diff --git ')) styles = OF_DIFFS;
    const style = styles.find(([pattern]) => pattern.test(line))?.[1];
    return style ? styleText(style, line) : line;
  });
}
