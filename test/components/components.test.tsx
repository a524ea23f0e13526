import { stripVTControlCharacters } from 'node:util';
import { render } from 'ink-testing-library';
import type { ReactElement } from 'react';
import { expect, test } from 'vitest';
import { Footer } from '../../components/footer.tsx';
import { Frame } from '../../components/frame.tsx';
import { HaltBanner } from '../../components/halt-banner.tsx';
import { Sidebar } from '../../components/sidebar.tsx';
import { span } from '../../components/text/line.ts';

function rowsOf(element: ReactElement) {
  const { lastFrame, unmount } = render(element);
  const frame = stripVTControlCharacters(lastFrame() ?? '');
  unmount();
  return frame.split('\n').map((row) => row.trimEnd());
}

test('the sidebar’s border runs its full height, and shows the focus without colour', () => {
  const lines = [[span(' a line that is too long')], [], [span(' end')]];
  expect(rowsOf(<Sidebar lines={lines} width={10} height={4} border="focused" />)).toEqual([
    '┃ a line …',
    '┃',
    '┃ end',
    '┃',
  ]);
  expect(rowsOf(<Sidebar lines={[]} width={10} height={1} border="resting" />)).toEqual(['│']);
});

test('the footer keeps its ends apart', () => {
  expect(rowsOf(<Footer left={[span('left')]} right={[span('right')]} width={16} />)).toEqual(['left      right']);
});

test('a frame stays square around wide text', () => {
  expect(rowsOf(<Frame title="題" lines={[[span('日本語の文')]]} width={12} height={4} />)).toEqual([
    '╭─ 題 ─────╮',
    '│ 日本語…  │',
    '│          │',
    '╰──────────╯',
  ]);
});

test('the halt banner names the cause and the release key at any height', () => {
  const halt = { by: 'lead', reason: 'tests hang', at: 0, readOnly: false };
  const choices = [{ key: 'r', label: 'release' }];
  expect(rowsOf(<HaltBanner halt={halt} choices={choices} width={60} height={3} />)).toEqual([
    ' ■ HALTED  by Claude: tests hang',
    ' Claude and all that it started are frozen.',
    ' [r] release',
  ]);
  expect(
    rowsOf(<HaltBanner halt={{ ...halt, readOnly: true }} choices={choices} focusKey="F2" width={60} height={1} />),
  ).toEqual([' ■ HALTED  F2 then r releases. Claude may only read.']);
});
