import { type ReactNode, useSyncExternalStore } from 'react';
import { useAttention } from '../hooks/use-attention.ts';
import { useClock } from '../hooks/use-clock.ts';
import { useDocument } from '../hooks/use-document.ts';
import { useHost } from '../hooks/use-host.ts';
import { usePassingNotice } from '../hooks/use-passing-notice.ts';
import { useSeen } from '../hooks/use-seen.ts';
import { useView } from '../hooks/use-view.ts';
import type { Rect } from '../src/terminal/host.ts';
import { optionsOf } from './actions/dialogs.ts';
import { layOutDialog } from './dialog-layout.ts';
import { Footer } from './footer.tsx';
import { footerLine } from './footer-line.ts';
import { Frame, frameLines } from './frame.tsx';
import { HaltBanner } from './halt-banner.tsx';
import { bannerHints } from './keys/active-hints.ts';
import type { Layers } from './layers.ts';
import { Recovery } from './recovery.tsx';
import { PaintedRegion, Region } from './region.tsx';
import { Rows } from './rows.tsx';
import { sidebarOf } from './sidebar/contents.ts';
import { Sidebar, sidebarLines } from './sidebar.tsx';
import { withRunName } from './state/needs.ts';
import { insideFrame, regionsOf } from './state/regions.ts';
import type { Session } from './state/session.ts';
import { hasKeys, type Menu, type Prompt, type ScreenState, type Viewer } from './state/state.ts';
import { tabLine } from './tabs.ts';
import { span } from './text/line.ts';
import { paint } from './text/paint.ts';
import { Scroller } from './viewer/scroller.ts';
import { windowLines } from './viewer/window.ts';

interface PartProps {
  layers: Layers;
  state: ScreenState;
  rect: Rect;
}

export function Screen({ session, layers }: { session: Session; layers: Layers }): ReactNode {
  const state = useSyncExternalStore(session.subscribe, () => session.state);
  useView(session);
  useHost(session, state.view.root);
  useSeen(session, state);
  useDocument(session, state.viewer?.page);
  useClock(session, state);
  usePassingNotice(session, state.notice);
  useAttention(session, state);
  return (
    <Recovery session={session} layers={layers}>
      <Parts layers={layers} state={state} />
    </Recovery>
  );
}

function Parts({ layers, state }: Omit<PartProps, 'rect'>): ReactNode {
  const { view, layout, viewer, dialog, keyLabels } = state;
  const { banner, tabs, sidebar, stage } = regionsOf(state);
  const { overflow, ...ends } = footerLine(state);
  const overFooter = { ...layout.footer, y: layout.footer.y - overflow.length, height: overflow.length };
  const focusKey = hasKeys(state) ? undefined : keyLabels.focus;
  return (
    <>
      {tabs && <TabsPart layers={layers} state={state} rect={tabs} />}
      {sidebar && <SidebarPart layers={layers} state={state} rect={sidebar} />}
      {viewer && hasKeys(state) && <ViewerPart layers={layers} state={state} rect={stage} viewer={viewer} />}
      {dialog && hasKeys(state) && <DialogPart layers={layers} state={state} rect={stage} dialog={dialog} />}
      {view.halt && banner && (
        <Region layers={layers} name="banner" rect={banner}>
          <HaltBanner halt={view.halt} choices={bannerHints(state)} focusKey={focusKey} {...banner} />
        </Region>
      )}
      {overflow.length > 0 && (
        <Region layers={layers} name="notice" rect={overFooter}>
          <Rows lines={overflow} width={overFooter.width} />
        </Region>
      )}
      <Region layers={layers} name="footer" rect={layout.footer}>
        <Footer {...ends} width={layout.footer.width} />
      </Region>
    </>
  );
}

function TabsPart({ layers, state, rect }: PartProps): ReactNode {
  const lines = [paint(tabLine(state, rect.width), rect.width)];
  return <PaintedRegion layers={layers} name="tabs" rect={{ ...rect, keepsFocus: true }} lines={lines} />;
}

function SidebarPart({ layers, state, rect }: PartProps): ReactNode {
  const isFocused = hasKeys(state) && !state.viewer && !state.dialog;
  const lines = sidebarLines(sidebarOf(state).rows, state.selected, rect.width);
  return (
    <Region layers={layers} name="sidebar" rect={rect}>
      <Sidebar lines={lines} border={state.layout.pane && (isFocused ? 'focused' : 'resting')} {...rect} />
    </Region>
  );
}

function ViewerPart({ layers, state, rect, viewer }: PartProps & { viewer: Viewer }): ReactNode {
  const scroller = new Scroller(viewer, state);
  const { title, aside } = scroller.source;
  const lines = frameLines({ title, aside, lines: windowLines(scroller, state, insideFrame(rect).width), ...rect });
  return (
    <PaintedRegion layers={layers} name="viewer" rect={rect} lines={lines.map((line) => paint(line, rect.width))} />
  );
}

function DialogPart({ layers, state, rect: stage, dialog }: PartProps & { dialog: Prompt | Menu }): ReactNode {
  const { rect, lines } = layOutDialog(dialog, stage);
  const count = dialog.kind === 'menu' && dialog.options.length > lines.length ? optionsOf(dialog).length : 0;
  const aside = dialog.kind === 'menu' && count > 0 ? [span(`${dialog.index + 1}/${count}`, 'dim')] : [];
  return (
    <Region layers={layers} name="dialog" rect={rect}>
      <Frame
        title={dialog.isAboutEveryRun ? dialog.title : withRunName(dialog.title, state)}
        aside={aside}
        lines={lines}
        {...rect}
      />
    </Region>
  );
}
