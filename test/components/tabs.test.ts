import { expect, test } from 'vitest';
import { open, SIZES } from './support/scenario.ts';
import * as views from './support/views.ts';

const HERE = { ...views.WORKING, root: '/here' };
const tab = (id, activity = 'idle', more = {}) => ({
  id,
  label: id,
  activity,
  isRunning: true,
  group: '/here',
  ...more,
});
const TABS = [
  tab('lead'),
  tab('research', 'unknown', { isRunning: false, mark: 'done' }),
  tab('build', 'working'),
  tab('elsewhere', 'blocked', { group: '/there' }),
];

async function openWith(tabs, shown, view = HERE, options = {}) {
  const screen = await open(view, options);
  screen.host.setTabs(tabs, shown);
  await screen.settle();
  return { ...screen, top: () => screen.text().split('\n')[0] };
}

test('the tabs are this run’s, each with its state', async () => {
  const screen = await openWith(TABS, 'build');
  expect(screen.top()).toMatch(/^ 1 ○ lead │ 2 ✓ research │ 3 ● build │ +│/);
  expect(screen.host.group).toBe('/here');
});

test('Tab goes round and keeps the focus; a number or a click goes there to type', async () => {
  const screen = await openWith(TABS, 'build');
  const where = () => [screen.host.shown, screen.host.focus];
  await screen.focus();
  await screen.press('tab');
  expect(where()).toEqual(['lead', 'sidebar']);
  await screen.press('shift+tab', 'shift+tab');
  expect(where()).toEqual(['research', 'sidebar']);
  await screen.press('4');
  expect(screen.footer()).toContain('There is no such tab.');
  await screen.press('3');
  expect(where()).toEqual(['build', 'pane']);
  await screen.click('research │');
  expect(where()).toEqual(['research', 'pane']);
  expect(screen.footer()).toContain('research has ended');
});

test('a hidden worker that needs the person is flagged, with the way there, and rings once', async () => {
  const screen = await openWith([...TABS, tab('review', 'blocked')], 'build');
  expect(screen.top()).toContain('4 ◆ review needs you');
  expect(screen.footer()).toContain('review needs you  F3 go there');
  await screen.click('4 ◆');
  expect(screen.host.calls).toEqual(['review needs you', undefined]);
});

test.each(SIZES)('with thirty workers at %i×%i, the shown one and a flag are in sight', async (...size) => {
  const many = Array.from({ length: 30 }, (_, n) => tab(`build task-${n}`, n === 29 ? 'blocked' : 'working'));
  const screen = await openWith(many, 'build task-12', HERE, { size });
  expect(screen.top()).toMatch(/● build task-12 │.*›\d+◆/);
  await screen.click('›');
  expect(screen.host.shown).toBe('build task-29');
});

test('a label cannot draw outside its tab', async () => {
  const screen = await openWith([tab('lead'), tab('a\x1b[2J\nb')], 'lead');
  expect(screen.top()).toContain('a␛[2J␊b');
});

test('the tabs show under a halt’s banner, and do not switch while one Claude talks', async () => {
  const screen = await openWith(TABS, 'build', views.halted(HERE, { readOnly: true }));
  await screen.click('○ lead');
  expect(screen.host.shown).toBe('build');
  expect(screen.footer()).toContain('The other workers are frozen');
});
