export interface RunOrder {
  task: string;
  pipeline?: string;
  /** Absolute. */
  manifestPath?: string;
  /** Absolute. */
  directivePath?: string;
  planOnly?: boolean;
}

export interface ClaudeRequest {
  kind: 'claude';
  cwd: string;
  claudeArgs: string[];
  fork?: boolean;
  /** For the run that is started or resumed, in place of the project's setting. */
  budgetUsd?: number;
  /** Printed at exit in place of how to resume. */
  farewell?: string;
  /** A run to start, or one to resume. With neither, the foreground run is picked up and left for the person to continue. */
  start?: RunOrder;
  resume?: { run?: string };
}

/** What the command line asks of the app. */
export type AppRequest =
  ClaudeRequest | { kind: 'wrap'; cwd: string; program: string[] } | { kind: 'watch'; cwd: string };
