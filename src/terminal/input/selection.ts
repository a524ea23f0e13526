import type { IBuffer } from '@xterm/headless';
import { INVERSE, type Row, WORDS } from '../paint/cells.ts';

/** `line` counts from the top of the scrollback. */
interface Point {
  x: number;
  line: number;
}

/** Text that is being dragged over. The outer terminal's own selection would take in the sidebar as well. */
export class Selection {
  head: Point;

  constructor(private readonly anchor: Point) {
    this.head = anchor;
  }

  highlight(line: number, { cells, width }: Row): void {
    const [from, to] = this.columnsOf(line, width);
    for (let at = from * WORDS; at < to * WORDS; at += WORDS) cells[at + 1] = (cells[at + 1] as number) ^ INVERSE;
  }

  textIn(buffer: IBuffer, width: number): string {
    const [first, last] = this.ends();
    let text = '';
    for (let line = first.line; line <= last.line; line++) {
      const row = buffer.getLine(line);
      if (line > first.line && !row?.isWrapped) text = `${text.replace(/ +$/, '')}\n`;
      const [from, to] = this.columnsOf(line, width);
      const startsMidCharacter = from > 0 && row?.getCell(from)?.getWidth() === 0;
      text += row?.translateToString(true, startsMidCharacter ? from - 1 : from, to) ?? '';
    }
    return text.trimEnd();
  }

  private ends(): [Point, Point] {
    const { anchor, head } = this;
    return (anchor.line - head.line || anchor.x - head.x) < 0 ? [anchor, head] : [head, anchor];
  }

  private columnsOf(line: number, width: number): [from: number, to: number] {
    const [first, last] = this.ends();
    const isEmpty = first.line === last.line && first.x === last.x;
    if (isEmpty || line < first.line || line > last.line) return [0, 0];
    return [line === first.line ? first.x : 0, line === last.line ? Math.min(width, last.x + 1) : width];
  }
}
