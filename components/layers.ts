import { isDeepStrictEqual } from 'node:util';
import type { Host, Layer } from '../src/terminal/host.ts';

/** Bottom to top. */
const ORDER = ['tabs', 'sidebar', 'viewer', 'dialog', 'banner', 'notice', 'footer'] as const;
export type LayerName = (typeof ORDER)[number];

/** Gathers the regions' frames, and hands the host one drawing for all that changed together. */
export class Layers {
  readonly #host: Host;
  readonly #layers = new Map<LayerName, Layer | undefined>();
  #isDue = false;

  constructor(host: Host) {
    this.#host = host;
  }

  set(name: LayerName, drawn: Layer | undefined): void {
    const layer = drawn && { ...drawn, lines: drawn.lines.slice(0, drawn.height) };
    if (isDeepStrictEqual(layer, this.#layers.get(name))) return;
    this.#layers.set(name, layer);
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      this.#host.draw(ORDER.flatMap((each) => this.#layers.get(each) ?? []));
    });
  }
}
