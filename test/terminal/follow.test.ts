import { expect, test } from 'vitest';
import { paneToFollow } from '../../src/terminal/pane/follow.ts';

const pane = (name, activity, more = {}) => ({ name, activity, workingSince: 10, finishedAt: 0, ...more });
const follow = (panes, chosenAt = 0) => paneToFollow(panes, panes.at(-1), chosenAt);

test('a pane at rest gives way to one that works', () => {
  expect(follow([pane('build', 'working'), pane('lead', 'idle')])).toMatchObject({ pane: { name: 'build' }, at: 0 });
});

test.each(['working', 'blocked'])('a pane that is %s stays', (activity) => {
  expect(follow([pane('build', 'working'), pane('review', activity)])).toBeUndefined();
});

test('the person’s choice holds against work that had begun before it, and not against later work', () => {
  const panes = [pane('build', 'working'), pane('lead', 'idle')];
  expect(follow(panes, 20)).toBeUndefined();
  expect(follow(panes, 5).pane.name).toBe('build');
});

test('an open dialog is never brought up, where a stray Enter would answer it', () => {
  expect(follow([pane('build', 'blocked'), pane('lead', 'idle')])).toBeUndefined();
  expect(follow([pane('build', 'blocked'), pane('scout', 'unknown', { finishedAt: 30 })])).toBeUndefined();
});

test('a finished pane gives way to any worker at once, and to the lead after a moment', () => {
  const done = pane('scout', 'working', { finishedAt: 30 });
  expect(follow([pane('lead', 'idle'), pane('build', 'working'), done], 20)).toMatchObject({ pane: { name: 'build' } });
  const next = follow([pane('lead', 'idle'), done], 20);
  expect(next.pane.name).toBe('lead');
  expect(next.at).toBeGreaterThan(30);
});

test('a finished pane that the person went back to stays', () => {
  expect(follow([pane('build', 'working'), pane('scout', 'unknown', { finishedAt: 30 })], 40)).toBeUndefined();
});
