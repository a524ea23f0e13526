import { isDeepStrictEqual } from 'node:util';
import { type ReactElement, useEffect, useRef } from 'react';
import type { Layer } from '../src/terminal/host.ts';
import type { LayerName, Layers } from './layers.ts';
import { openSurface, type Surface } from './surface.ts';

interface RegionProps {
  layers: Layers;
  name: LayerName;
  rect: Omit<Layer, 'lines'>;
}

/** Gives its child an Ink root of its own, since Ink redraws a whole root for any change. Equal props cost nothing. */
export function Region({ layers, name, rect, children }: RegionProps & { children: ReactElement }): null {
  const shown = useRef<{ rect: RegionProps['rect']; props?: unknown; lines: string[] }>({ rect, lines: [] }).current;
  const surface = useRef<Surface>(undefined);

  useEffect(() => {
    surface.current = openSurface((lines) => {
      shown.lines = lines;
      layers.set(name, { ...shown.rect, lines });
    });
    return () => {
      surface.current?.close();
      layers.set(name, undefined);
    };
  }, [layers, name, shown]);

  useEffect(() => {
    shown.rect = rect;
    if (isDeepStrictEqual(children.props, shown.props)) {
      layers.set(name, { ...rect, lines: shown.lines });
      return;
    }
    shown.props = children.props;
    surface.current?.show(children, rect.width);
  });
  return null;
}

/** Rows that are painted directly, like Claude's pane, since Ink is too slow for a full screen of styled text. */
export function PaintedRegion({ layers, name, rect, lines }: RegionProps & { lines: string[] }): null {
  useEffect(() => layers.set(name, { ...rect, lines }));
  useEffect(() => () => layers.set(name, undefined), [layers, name]);
  return null;
}
