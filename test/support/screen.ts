import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { scratchDir, writeFiles } from './scratch.ts';

/** A key that decides something counts only after 425 ms without typing. */
const QUIET_MS = 700;

/** Drives the screen of an open steplamp as a person would. */
export function atScreen(terminal) {
  const footer = () => terminal.screen().trimEnd().split('\n').at(-1);
  const press = async (keys, expected) => {
    terminal.write(keys);
    if (expected) return terminal.waitFor(expected, 30_000);
  };
  return {
    ...terminal,
    press,
    async decide(key, expected) {
      await setTimeout(QUIET_MS);
      return press(key, expected);
    },
    async focusSidebar() {
      // The footer says who has the keys, and may be drawn after the sidebar.
      await terminal.waitFor(/(halt|\? help|\^Q sidebar)\s*$/);
      if (/\^Q/.test(footer())) await press('\x11', /\? help.*halt\s*$/);
    },
    /** Types into one of steplamp's own prompts, and sends it. */
    async answer(text, expected) {
      await press(text, text.slice(-12));
      return press('\r', expected);
    },
    closeViewer: () => press('q', /^(?![\s\S]*Esc close)/),
  };
}

/** An editor that runs whatever `next` was last given, with the file as $1. */
export function scriptedEditor(project) {
  const path = join(scratchDir({ editor: '#!/bin/sh\nexec sh "$HOME/edit.sh" "$1"\n' }), 'editor');
  chmodSync(path, 0o755);
  project.env.EDITOR = path;
  return { next: (script) => writeFiles(project.home, { 'edit.sh': script }) };
}

/** A script for `scriptedEditor` that replaces text. */
export function replacing(from, to) {
  return `sed 's|${from}|${to}|' "$1" > "$HOME/edited" && cat "$HOME/edited" > "$1"`;
}

/** How many times the lead was told something. */
export function timesTold(requests, text) {
  return requests.filter(({ thread, news }) => thread === 'lead' && news.includes(text)).length;
}
