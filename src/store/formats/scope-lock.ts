import * as z from 'zod';

const text = z.string().trim();
const list = z.array(text.min(1)).default([]);

/** Ties a run to one rung, a milestone of the release plan. */
export const scopeLockSchema = z.object({
  current_rung: z.union([text.min(1), z.number().transform(String)]),
  canonical_source: text.min(1),
  rung_title: text.default(''),
  proves: text.default(''),
  required_modules: list,
  allowed_feature_terms: list,
  forbidden_feature_terms_without_replan: list,
  scope_bullets: list,
  exit_criteria: list,
  replan_required_if: list,
});

export type ScopeLock = z.output<typeof scopeLockSchema>;
