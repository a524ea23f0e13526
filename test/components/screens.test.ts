import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DARK, LIGHT, screenToSvg } from '../../scripts/screen-to-svg.ts';
import type { View } from '../../src/view/model.ts';
import { open, SIZES } from './support/scenario.ts';
import * as views from './support/views.ts';

/** With `keys`, the sidebar has the focus. */
const STATES: Record<string, { view: View; keys?: string[]; watch?: boolean }> = {
  empty: { view: views.EMPTY },
  'not-guarded': { view: { ...views.EMPTY, guard: 'not-guarded', activity: 'unknown' }, keys: [] },
  working: { view: views.WORKING },
  selected: { view: views.WORKING, keys: ['j'] },
  reviewing: { view: views.REVIEWING, keys: [] },
  team: { view: views.TEAM, keys: [] },
  'task-unfolded': { view: views.TEAM, keys: ['j', 'enter'] },
  'other-plugin': { view: views.FOREIGN, keys: [] },
  done: {
    view: views.withRun(
      { state: 'done', steps: [views.step('Build', 'proven')] },
      { ...views.WORKING, activity: 'idle' },
    ),
    keys: [],
  },
  paused: { view: { ...views.WORKING, paused: true }, keys: [] },
  problem: { view: { ...views.WORKING, problem: 'journal.jsonl is damaged at line 14. Nothing was overwritten.' } },
  contested: { view: { ...views.EMPTY, guard: 'starting', contested: { runId: 'close-the-race', pid: 4242 } } },
  gate: { view: views.atGate() },
  'gate-focused': { view: views.atGate(), keys: [] },
  'gate-drift': { view: views.DRIFT, keys: [] },
  'gate-closing': { view: views.CLOSING, keys: [] },
  'gate-cut-short': { view: views.WIDE_GATE, keys: [] },
  'gate-in-full': { view: views.CLOSING, keys: ['f'] },
  note: { view: views.atGate(), keys: ['r', ...'Shorter'] },
  escalation: { view: views.ESCALATED, keys: [] },
  halted: { view: views.halted() },
  'halted-read-only': { view: views.halted(views.WORKING, { readOnly: true }) },
  markdown: { view: views.atGate(), keys: ['v'] },
  comment: { view: views.atGate(), keys: ['v', 'j', 'j', 'c', ...'Why?', 'enter'] },
  yaml: {
    view: views.atGate({ subject: { kind: 'file', path: '/run/manifest.yaml', title: 'manifest.yaml' } }),
    keys: ['v'],
  },
  diff: { view: views.WORKING, keys: ['d'] },
  search: { view: views.WORKING, keys: ['d', '/', ...'store', 'enter'] },
  output: { view: views.REVIEWING, keys: ['o'] },
  verdicts: { view: views.WORKING, keys: ['l'] },
  timeline: { view: views.WORKING, keys: ['t'] },
  step: { view: views.WORKING, keys: ['j', 'k', 'enter'] },
  details: { view: views.REVIEWING, keys: ['enter'] },
  interrupt: { view: views.TEAM, keys: ['i'] },
  runs: { view: views.WORKING, keys: ['s'] },
  'new-run': { view: views.EMPTY, keys: ['n'] },
  rewind: { view: views.WORKING, keys: ['j', 'w'] },
  help: { view: views.WORKING, keys: ['?'] },
  watch: { view: views.atGate(), watch: true },
  'three-runs': { view: views.severalRuns(3), keys: [] },
  'twelve-runs': { view: views.severalRuns(12, 7), keys: [] },
  'twelve-runs-at-gate': { view: views.severalRuns(12, 8), keys: [] },
  'second-run': { view: views.WORKING, keys: ['n'] },
};

// SCREEN_PICTURES=<folder> also writes each state there as a dark and a light SVG.
const pictures = process.env.SCREEN_PICTURES;

describe.each(SIZES)('%i×%i', (...size) => {
  test.each(Object.entries(STATES))('%s', async (name, { view, keys, watch }) => {
    const screen = await open(view, { size, watch });
    if (keys) await screen.focus();
    await screen.press(...(keys ?? []));
    for (const [theme, colours] of pictures ? Object.entries({ dark: DARK, light: LIGHT }) : []) {
      writeFileSync(join(pictures ?? '', `${name}-${size[0]}-${theme}.svg`), screenToSvg(screen.terminal(), colours));
    }
    expect(screen.text()).not.toContain('could not be drawn');
    expect(`\n${screen.text()}\n`).toMatchSnapshot();
  });
});
