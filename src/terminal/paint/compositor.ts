import type { Layer } from '../host.ts';
import { Emulator } from '../pane/emulator.ts';
import { Row } from './cells.ts';
import { Painter } from './painter.ts';

/** One row of a layer. */
interface Strip {
  x: number;
  text: string;
  row: Row;
}

const NOT_TEXT_OR_STYLE = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b(?!\[[\d;:]*m)|[\x00-\x1a\x1c-\x1f\x7f-\x9f]/g;

/** What has changed in a row of the screen, if anything. */
const PANE = 1;
const ALL = 2;

/** Stacks the layers over the pane, and paints the rows in which either has changed. */
export class Compositor {
  private readonly painter: Painter;
  private readonly blank: Row;
  private readonly composed: Row;
  private readonly isDirty: Uint8Array;
  /** The last whole frame of the pane, which stays up while the program is drawing the next. */
  private paneRows: Row[] = [];
  private paneTop = 0;
  private strips: Strip[][] = [];

  constructor(
    private readonly columns: number,
    private readonly rows: number,
  ) {
    this.painter = new Painter(columns, rows);
    this.blank = new Row(columns);
    this.composed = new Row(columns);
    this.isDirty = new Uint8Array(rows).fill(ALL);
  }

  /** Takes the rows that have changed from a pane that starts at row `top`. */
  capture(emulator: Emulator, top = 0): void {
    const { cols, rows } = emulator.term;
    if (this.paneRows.length !== rows || this.paneRows[0]?.width !== cols || top !== this.paneTop) {
      this.paneTop = top;
      this.paneRows = Array.from({ length: rows }, () => new Row(cols));
      this.isDirty.fill(ALL);
      emulator.markAllDirty();
    }
    for (let y = emulator.dirtyTop; y <= emulator.dirtyBottom && y < rows; y++) {
      emulator.read(y, this.paneRows[y] as Row);
      this.isDirty[top + y] ||= PANE;
    }
    emulator.markClean();
  }

  setLayers(layers: Layer[]): void {
    for (let y = 0; y < this.rows; y++) {
      const old = this.strips[y] ?? [];
      const strips = layers
        .filter((layer) => y >= layer.y && y < layer.y + layer.height && layer.width > 0 && layer.x >= 0)
        .map(({ x, width, lines, y: top }) => {
          const text = lines[y - top] ?? '';
          const same = old.find((strip) => strip.x === x && strip.text === text && strip.row.width === width);
          return same ?? { x, text, row: rowOf(text, width) };
        });
      if (strips.length !== old.length || strips.some((strip, index) => strip !== old[index])) this.isDirty[y] = ALL;
      this.strips[y] = strips;
    }
  }

  /** The bytes that bring the terminal up to date, and leave its cursor at the given cell. */
  render(cursorX: number, cursorY: number): string {
    const { isDirty, painter } = this;
    for (let y = 0; y < this.rows; y++) {
      if (isDirty[y] === 0) continue;
      painter.paintRow(y, this.rowToPaint(y));
      isDirty[y] = 0;
    }
    painter.moveTo(Math.min(cursorX, this.columns - 1), Math.min(cursorY, this.rows - 1));
    return painter.take();
  }

  private rowToPaint(y: number): Row {
    const { composed } = this;
    const paneRow = y < this.paneTop ? undefined : this.paneRows[y - this.paneTop];
    const strips = this.strips[y] ?? [];
    // Most frames change only plain cells of the pane, with nothing over them.
    const isPlain = paneRow && this.isDirty[y] === PANE && paneRow.extras.length === 0 && paneRow.width <= this.columns;
    if (isPlain && strips.every(({ x }) => x >= paneRow.width)) return paneRow;
    composed.cells.set(this.blank.cells);
    if (composed.extras.length > 0) composed.extras = [];
    if (paneRow) composed.cover(paneRow, 0);
    for (const { row, x } of strips) composed.cover(row, x);
    return composed;
  }
}

let scratchEmulator: Emulator | undefined;

/** Styled text as cells, by the same rules as the pane. */
function rowOf(text: string, width: number): Row {
  // Without wrapping, overlong text piles up in the last cells, so those lie beyond the row.
  const columns = width + 3;
  scratchEmulator ??= new Emulator(columns, 1, 0);
  if (scratchEmulator.term.cols < columns) scratchEmulator.term.resize(columns, 1);
  scratchEmulator.write(`\x1b[?7l\x1b[m\r\x1b[K${text.replace(NOT_TEXT_OR_STYLE, '')}`);
  const row = new Row(width);
  scratchEmulator.read(0, row);
  return row;
}
