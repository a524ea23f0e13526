import type { Session } from '../state/session.ts';
import type { Menu, Option, Prompt } from '../state/state.ts';
import { clustersOf } from '../text/cells.ts';
import { textOf } from '../text/line.ts';

const LONGEST_TYPED = 10_000;

type Question = Pick<Prompt, 'title' | 'about' | 'verb' | 'required' | 'isAboutEveryRun'> & { text?: string };

/** If `send` resolves to false, the prompt comes back with its text, so a failure loses nothing. */
export function ask(session: Session, question: Question, send: (text: string) => Promise<boolean> | undefined): void {
  const { text = '' } = question;
  const { root } = session.state.view;
  const prompt: Prompt = {
    ...question,
    kind: 'prompt',
    text,
    caret: text.length,
    send: async (typed) => {
      if ((await send(typed)) !== false || session.state.dialog || !typed || session.state.view.root !== root) return;
      session.update({ dialog: { ...prompt, text: typed, caret: typed.length, error: session.state.failure?.text } });
    },
  };
  session.update({ dialog: prompt });
}

export function offer(
  session: Session,
  title: string,
  options: Option[],
  more: Pick<Partial<Menu>, 'index' | 'isAboutEveryRun'> = {},
): void {
  session.update({ dialog: { kind: 'menu', title, options, index: 0, ...more } });
}

export function closeDialog(session: Session): void {
  session.update({ dialog: undefined });
}

export function submit(session: Session): void {
  const { dialog } = session.state;
  if (dialog?.kind === 'menu') {
    const option = optionsOf(dialog)[dialog.index];
    if (!option) return;
    closeDialog(session);
    option.choose();
  } else if (dialog?.required && !dialog.text.trim()) {
    session.update({ dialog: { ...dialog, error: dialog.required } });
  } else if (dialog) {
    closeDialog(session);
    dialog.send(dialog.text.trim());
  }
}

export function optionsOf({ options, filter }: Menu): Option[] {
  if (!filter) return options;
  const wanted = filter.toLowerCase();
  return options.filter(({ label, aside = [] }) =>
    textOf([...label, ...aside])
      .toLowerCase()
      .includes(wanted),
  );
}

export function moveInMenu(session: Session, by: number): void {
  const { dialog } = session.state;
  if (dialog?.kind !== 'menu') return;
  const count = Math.max(1, optionsOf(dialog).length);
  session.update({ dialog: { ...dialog, index: (dialog.index + by + count) % count } });
}

/** The text on each side of the caret. */
type Halves = [before: string, after: string];

const lastOf = (text: string): number => text.length - (clustersOf(text.slice(-32)).at(-1)?.length ?? 0);
const firstOf = (text: string): number => clustersOf(text.slice(0, 32))[0]?.length ?? 0;

export const EDITS = {
  left: ([before, after]) => [before.slice(0, lastOf(before)), before.slice(lastOf(before)) + after],
  right: ([before, after]) => [before + after.slice(0, firstOf(after)), after.slice(firstOf(after))],
  start: ([before, after]) => ['', before + after],
  end: ([before, after]) => [before + after, ''],
  eraseBack: ([before, after]) => [before.slice(0, lastOf(before)), after],
  eraseForward: ([before, after]) => [before, after.slice(firstOf(after))],
  eraseWord: ([before, after]) => [before.slice(0, before.trimEnd().lastIndexOf(' ') + 1), after],
  eraseToStart: ([, after]) => ['', after],
  eraseToEnd: ([before]) => [before, ''],
} satisfies Record<string, (halves: Halves) => Halves>;

/** Edits a prompt's text, or a menu's filter. */
export function editText(session: Session, edit: (halves: Halves) => Halves): void {
  const { dialog } = session.state;
  if (!dialog) return;
  if (dialog.kind === 'menu') {
    session.update({
      dialog: {
        ...dialog,
        index: 0,
        filter: edit([dialog.filter ?? '', ''])
          .join('')
          .slice(0, 200),
      },
    });
    return;
  }
  const [before, after] = edit([dialog.text.slice(0, dialog.caret), dialog.text.slice(dialog.caret)]);
  const change =
    before.length + after.length > LONGEST_TYPED
      ? { error: `That is over ${LONGEST_TYPED} characters. Put it in a file and name the file.` }
      : { text: before + after, caret: before.length, error: undefined };
  session.update({ dialog: { ...dialog, ...change } });
}

export function insertText(session: Session, text: string): void {
  editText(session, ([before, after]) => [before + text.replace(/[\r\n\t]+/g, ' '), after]);
}
