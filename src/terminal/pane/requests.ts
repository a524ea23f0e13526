import type { Activity } from '../host.ts';
import { type Modes, PLAIN_MODES, pastTmux } from '../outer-terminal.ts';
import type { Emulator } from './emulator.ts';

export interface PaneListener {
  /** An answer for the program. */
  reply(text: string): void;
  /** A sequence that is meant for the outer terminal. */
  relay(sequence: string): void;
  onTitle(title: string): void;
  onActivity(activity: Activity): void;
  /** The outer terminal's foreground (10) or background (11), if it has told us. */
  colour(slot: number): string | undefined;
}

const ACTIVITIES: Record<string, Activity> = {
  working: 'working',
  blocked: 'blocked',
  idle: 'idle',
  done: 'idle',
  error: 'idle',
};
const NOTIFICATIONS = [9, 99, 777];
const CLIPBOARD = 52;
const PROGRAM_STATUS = 7501;
const THEME_REPORTS = 2031;
const CURSOR_SHAPES = { block: 2, underline: 4, bar: 6 };

/** The mouse is reported even when the program does not want it, for the sidebar, scrolling and selecting. */
export const BASE_MODES: Modes = { ...PLAIN_MODES, mouse: '\x1b[?1003l\x1b[?1000h\x1b[?1002h' };

/** Serves what a program asks of its terminal beyond drawing. Returns a getter for the modes that it wants. */
export function serveRequests(emulator: Emulator, listener: PaneListener): () => Modes {
  const { term } = emulator;
  const onOsc = (id: number, handle: (data: string) => void): void =>
    void term.parser.registerOscHandler(id, (data) => {
      handle(data);
      return true;
    });

  term.onData(listener.reply);
  term.onTitleChange(listener.onTitle);
  term.onBell(() => listener.relay('\x07'));
  onOsc(CLIPBOARD, (data) => listener.relay(`\x1b]${CLIPBOARD};${data}\x07`));
  for (const id of NOTIFICATIONS) onOsc(id, (data) => listener.relay(pastTmux(`\x1b]${id};${data}\x07`)));
  for (const slot of [10, 11]) {
    onOsc(slot, (data) => {
      const colour = listener.colour(slot);
      if (data === '?' && colour) listener.reply(`\x1b]${slot};${colour}\x1b\\`);
    });
  }
  onOsc(PROGRAM_STATUS, (data) => {
    if (data === '?') return listener.reply(`\x1b]${PROGRAM_STATUS};?\x1b\\`);
    const fields = new Map(data.split(/[:;]/).map((field) => field.split('=', 2) as [string, string]));
    // A record with an id is about one background task.
    if (!fields.has('id')) listener.onActivity(ACTIVITIES[fields.get('state') ?? ''] ?? 'unknown');
  });
  return followModes(emulator, listener);
}

function followModes(emulator: Emulator, { reply }: PaneListener): () => Modes {
  const { parser } = emulator.term;
  let kittyFlags: number[] = [];
  let otherKeysLevel = 0;
  let wantsTheme = false;
  let progress = PLAIN_MODES.progress;
  let cached: Modes | undefined;

  /** xterm.js goes on to handle the sequence too. */
  const onCsi = (id: string, handle: (parameters: number[]) => void): void =>
    void parser.registerCsiHandler({ prefix: id.charAt(0), final: id.charAt(1) }, (parameters) => {
      handle(parameters.filter((each) => typeof each === 'number'));
      return false;
    });
  onCsi('?u', () => reply(`\x1b[?${kittyFlags.at(-1) ?? 0}u`));
  onCsi('>u', ([flags = 0]) => {
    kittyFlags = [...kittyFlags.slice(-15), flags];
  });
  onCsi('<u', ([count]) => {
    kittyFlags = kittyFlags.slice(0, -(count || 1));
  });
  onCsi('=u', ([flags = 0, how]) => {
    const old = kittyFlags.pop() ?? 0;
    kittyFlags.push(how === 2 ? old | flags : how === 3 ? old & ~flags : flags);
  });
  onCsi('>m', ([resource, level = 0]) => {
    if (resource === 4) otherKeysLevel = level;
  });
  for (const id of ['?h', '?l']) {
    onCsi(id, (modes) => {
      if (modes.includes(THEME_REPORTS)) wantsTheme = id === '?h';
    });
  }

  // Kept as a mode, and not relayed, so that it is cleared when we leave.
  parser.registerOscHandler(9, (data) => {
    if (!data.startsWith('4;')) return false;
    progress = data.startsWith('4;0') ? PLAIN_MODES.progress : pastTmux(`\x1b]9;${data}\x07`);
    cached = undefined;
    return true;
  });

  let cachedFor = '';
  return () => {
    const { applicationCursorKeys, applicationKeypad, sendFocus, cursorStyle, cursorBlink } = emulator.modes;
    const { activeProtocol } = emulator.mouse;
    const flags = kittyFlags.at(-1) ?? 0;
    const shape = cursorStyle ? CURSOR_SHAPES[cursorStyle] - Number(cursorBlink) : 0;
    const switches = +applicationCursorKeys | (+applicationKeypad << 1) | (+sendFocus << 2) | (+wantsTheme << 3);
    const key = activeProtocol + (switches | (shape << 4) | (otherKeysLevel << 8) | (flags << 12));
    if (cached && key === cachedFor) return cached;
    cachedFor = key;
    cached = {
      cursorKeys: applicationCursorKeys ? '\x1b[?1h' : PLAIN_MODES.cursorKeys,
      keypad: applicationKeypad ? '\x1b=' : PLAIN_MODES.keypad,
      focusReports: sendFocus ? '\x1b[?1004h' : PLAIN_MODES.focusReports,
      themeReports: wantsTheme ? '\x1b[?2031h' : PLAIN_MODES.themeReports,
      mouse: BASE_MODES.mouse + (activeProtocol === 'ANY' ? '\x1b[?1003h' : ''),
      kittyKeys: PLAIN_MODES.kittyKeys + (flags ? `\x1b[>${flags}u` : ''),
      otherKeys: otherKeysLevel ? `\x1b[>4;${otherKeysLevel}m` : PLAIN_MODES.otherKeys,
      cursorShape: `\x1b[${shape} q`,
      progress,
    };
    return cached;
  };
}
