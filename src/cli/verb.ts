/** What a verb hands back. The same outcome is printed as text for a person, or as one JSON object. */
export interface Outcome {
  fields: Record<string, unknown>;
  text: string;
  /** Makes the verb fail, with its fields still shown. */
  error?: string;
}

export interface Invocation {
  args: string[];
  /** What follows `--`. */
  passedOn: string[];
  options: Options;
}

export interface Options {
  json?: boolean;
  sidebarWidth?: number;
  goal?: string;
  step?: string[];
  active?: boolean;
  manifest?: string;
  pipeline?: string;
  directive?: string;
  planOnly?: boolean;
  fork?: boolean;
  headless?: boolean;
  stdin?: boolean;
  agent?: string;
  withdraw?: string;
  output?: string;
  thaw?: boolean;
  budget?: number;
  branch?: string;
  message?: string;
  pr?: boolean;
  merge?: boolean;
  trustCommands?: boolean;
  run?: string;
  worktree?: boolean;
  open?: boolean;
  close?: boolean;
}

/** A verb that prints for itself, or takes the screen, returns nothing. */
export type Action = (invocation: Invocation) => Outcome | undefined | Promise<Outcome | undefined>;

export interface Flag {
  /** As commander reads it, such as `--goal <text>`. */
  syntax: string;
  description: string;
  kind?: 'required' | 'repeated' | 'columns' | 'dollars';
  /** What a shell offers for its value. */
  choices?: readonly string[];
}

export interface Verb {
  /** The name and its arguments, such as `show [run]`. */
  syntax: string;
  summary: string;
  /** What else a first-time user must know, for `--help` and the manual. */
  about?: string;
  group: string;
  /** What a shell offers for the first argument. */
  choices?: readonly string[];
  flags?: Flag[];
  /** What the words after `--` are, for a verb that passes them on. */
  passesOn?: string;
  examples: string[];
  /** It stores and sends no text, so it need not search the whole project for `.env` files. */
  onlyPrints?: boolean;
  /** Each verb's code is loaded only when it runs. */
  load(): Promise<Action>;
}

export function nameOf({ syntax }: Verb): string {
  return syntax.split(' ')[0] ?? '';
}

export function flagsOf({ flags = [] }: Verb): Flag[] {
  return [...flags, { syntax: '--json', description: 'print one JSON object, as when output is not a terminal' }];
}

export function descriptionOf({ summary, about = '' }: Verb): string {
  return `${summary.charAt(0).toUpperCase()}${summary.slice(1)}. ${about}`.trim();
}
