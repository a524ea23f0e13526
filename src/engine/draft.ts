import type { RunEvent } from './events.ts';
import { reduce } from './reduce.ts';
import type { Run } from './run.ts';
import type { Stamp } from './stamp.ts';

/** Collects one command's events. Each is applied to `run` at once, so that later rules see its effect. */
export class Draft {
  readonly events: RunEvent[] = [];

  constructor(
    public run: Run,
    readonly stamp: Stamp,
  ) {}

  get byPerson(): boolean {
    return this.stamp.actor === 'person';
  }

  emit(event: RunEvent): void {
    this.events.push(event);
    this.run = reduce(this.run, event, this.stamp);
  }
}
