/** A program and its arguments. It runs without a shell. */
export type Argv = string[];

export type Risk = 'low' | 'medium' | 'high';

export interface PathRules {
  allowed_paths: string[];
  /** Wins over `allowed_paths`. */
  forbidden_paths: string[];
}

export interface TargetRepo extends PathRules {
  /** Relative to the project's root, or absolute. */
  path: string;
}

/** The scope that a person approves. Field names are those of the file. */
export interface Manifest extends PathRules {
  goal: string;
  checks: Argv[];
  target_repos: TargetRepo[];
  non_goals: string[];
  expected_outputs: string[];
  director_notes: string[];
  required_gates: string[];
  id?: string;
  /** The pipeline that the drafter proposes. */
  type?: string;
  branch?: string;
  risk?: Risk;
  definition_of_done?: string;
  rollback_plan?: string;
  advances_target?: string;
  authorizing_source?: string;
  override_active_target?: string;
}

export function sameCommand(first: Argv, second: Argv): boolean {
  return first.length === second.length && first.every((word, index) => word === second[index]);
}
