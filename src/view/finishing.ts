/** The options of `finish`. With `merge`, `branch` is the one to merge into. */
export interface FinishChoices {
  branch?: string;
  message?: string;
  pr?: boolean;
  merge?: boolean;
}

/** What a person can ask for around a finished run. Each is also a command. */
export type DeliveryRequest =
  | { action: 'finish'; choices: FinishChoices; editsMessage?: boolean }
  | { action: 'reopen'; note: string }
  | { action: 'baseline' | 'check' | 'verify' | 'receipt' };

/** What a request would do or, for `verify` and `receipt`, what it found. */
export interface DeliveryPreview {
  lines: string[];
  /** A file to show in their place. */
  path?: string;
  /** The request to confirm, with whatever the person edited meanwhile. Absent if there is nothing to confirm. */
  request?: DeliveryRequest;
}
