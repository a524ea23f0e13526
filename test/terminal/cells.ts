const STYLES = ['Bold', 'Dim', 'Italic', 'Blink', 'Inverse', 'Invisible', 'Strikethrough', 'Overline'];
const UNDERLINE_FLAG = 1 << 28;

/** The cells in which an outer terminal differs from the terminal that a program was drawing on. */
export function wrongCells(outer, expected) {
  const wrong = [];
  for (let y = 0; y < expected.rows; y++) {
    const [want, got] = [expected, outer].map((term) => describeRow(term, y, expected.cols));
    for (const [x, cell] of want.entries()) if (cell !== got[x]) wrong.push({ x, y, want: cell, got: got[x] });
  }
  const cursor = ({ buffer }) => `${Math.min(buffer.active.cursorX, expected.cols - 1)},${buffer.active.cursorY}`;
  if (cursor(outer) !== cursor(expected)) wrong.push({ want: cursor(expected), got: cursor(outer) });
  return wrong.slice(0, 5);
}

function describeRow(term, y, columns) {
  const line = term.buffer.active.getLine(term.buffer.active.baseY + y);
  const described = [];
  while (described.length < columns) {
    const x = described.length;
    const cell = line.getCell(x);
    const isWide = cell.getWidth() === 2 && x + 1 < columns && line.getCell(x + 1).getWidth() === 0;
    // Editing can leave half of a wide character, which shows as a space.
    const text = ((isWide || cell.getWidth() === 1) && cell.getChars()) || ' ';
    described.push(describeCell(term, cell, text));
    if (isWide && text !== ' ') described.push('second half');
  }
  return described;
}

function describeCell(term, cell, text) {
  const extended = cell.hasExtendedAttrs() ? cell.extended : undefined;
  const link = term._core._oscLinkService.getLinkData(extended?.urlId)?.uri ?? '';
  const underline = cell.fg & UNDERLINE_FLAG ? `underline ${(extended?._ext >> 26) & 7 || 1}` : '';
  const bg = `${cell.getBgColorMode()}:${cell.getBgColor()}`;
  const isBlank = text === ' ' && !underline && !cell.isInverse() && !cell.isStrikethrough() && !cell.isOverline();
  if (isBlank) return `blank ${bg} ${link}`;
  const styles = STYLES.filter((style) => cell[`is${style}`]());
  return `${text} ${cell.getFgColorMode()}:${cell.getFgColor()} ${bg} ${styles} ${underline} ${link}`;
}
