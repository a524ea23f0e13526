import { writeSync } from 'node:fs';
import { codeOf } from '../../engine/errors.ts';

const LONGEST_RETRY_MS = 50;

/** Writes to a non-blocking descriptor at once, and keeps what a slow reader has no room for. It never blocks. */
export class FdWriter {
  isOpen = true;
  private backlog: Buffer[] = [];
  private retryMs = 0;

  constructor(
    private readonly fd: number,
    private readonly onDrain: () => void = () => {},
  ) {}

  get isBackedUp(): boolean {
    return this.backlog.length > 0;
  }

  write(text: string, encoding: 'utf8' | 'latin1' = 'utf8'): void {
    const written = this.isBackedUp ? 0 : this.attempt(text, encoding);
    if (!this.isOpen || written === Buffer.byteLength(text, encoding)) return;
    if (this.backlog.push(Buffer.from(text, encoding).subarray(written)) === 1) setImmediate(() => this.retry());
  }

  /** The descriptor's number may be given to another file from now on. */
  close(): void {
    this.isOpen = false;
    this.backlog = [];
  }

  private retry(): void {
    for (let next = this.backlog[0]; next; next = this.backlog[0]) {
      const written = this.attempt(next);
      if (!this.isOpen) break;
      if (written < next.length) {
        this.backlog[0] = next.subarray(written);
        this.retryMs = written > 0 ? 0 : Math.min(LONGEST_RETRY_MS, this.retryMs * 2 || 1);
        if (this.retryMs === 0) setImmediate(() => this.retry());
        else setTimeout(() => this.retry(), this.retryMs);
        return;
      }
      this.backlog.shift();
    }
    this.retryMs = 0;
    this.onDrain();
  }

  private attempt(data: string | Buffer, encoding?: BufferEncoding): number {
    if (!this.isOpen) return 0;
    try {
      return typeof data === 'string' ? writeSync(this.fd, data, null, encoding) : writeSync(this.fd, data);
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') this.close();
      return 0;
    }
  }
}
