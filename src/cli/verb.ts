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
  output?: string;
}

/** A verb that prints for itself, or takes the screen, returns nothing. */
export type Action = (invocation: Invocation) => Outcome | undefined | Promise<Outcome | undefined>;

export interface Flag {
  /** As commander reads it, such as `--goal <text>`. */
  syntax: string;
  description: string;
  kind?: 'required' | 'repeated' | 'columns';
}

export interface Verb {
  /** The name and its arguments, such as `show [run]`. */
  syntax: string;
  summary: string;
  group: string;
  flags?: Flag[];
  /** What the words after `--` are, for a verb that passes them on. */
  passesOn?: string;
  examples: string[];
  /** Each verb's code is loaded only when it runs. */
  load(): Promise<Action>;
}
