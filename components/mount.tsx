import type { Host } from '../src/terminal/host.ts';
import type { Controller } from '../src/view/model.ts';
import { choiceHints } from './keys/active-hints.ts';
import { helpParagraphs } from './keys/help.ts';
import { Layers } from './layers.ts';
import { Screen } from './screen.tsx';
import { Session } from './state/session.ts';
import { openSurface } from './surface.ts';

/** Draws the controller's view on the host, and turns the host's input into intents. */
export function mountScreen(host: Host, controller: Controller): { unmount(): void } {
  // The root draws nothing itself: each region under it has a surface of its own.
  const root = openSurface(() => undefined);
  const session = new Session(host, controller, { choices: choiceHints, help: helpParagraphs });
  root.show(<Screen session={session} layers={new Layers(host)} />, 1);
  return { unmount: root.close };
}
