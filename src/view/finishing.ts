/** The options of `finish`. With `merge`, `branch` is the one to merge into. */
export interface FinishChoices {
  branch?: string;
  message?: string;
  pr?: boolean;
  merge?: boolean;
}
