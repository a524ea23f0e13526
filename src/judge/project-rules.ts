import { posix } from 'node:path';
import { type Classifier, compileClassification } from './classification.ts';
import { choices, compilePattern } from './pattern.ts';
import type { ActionClassification, ProjectRuleList } from './project-rules-schema.ts';
import type { Concern } from './ruling.ts';

export interface ProjectRules {
  forCommand(argv: readonly string[]): Concern | undefined;
  forTool(tool: string): Concern | undefined;
  classify?: Classifier;
}

/** The first rule that matches decides. `classification` is the whole of action-classification.yaml. */
export function compileProjectRules(config: {
  rules?: ProjectRuleList;
  classification?: ActionClassification;
}): ProjectRules {
  const rules = (config.rules ?? []).map((rule) => {
    const name = rule.command ?? rule.tool ?? '';
    const pattern = compilePattern(name);
    return {
      isForTool: rule.tool !== undefined,
      pattern,
      isNamed: choices(pattern.programs.map((program) => posix.normalize(program)).join('|')),
      concern: {
        rule: `project: ${name}`,
        class: rule.class,
        reason: rule.reason ?? `The project's config classes "${name}" as ${rule.class}.`,
      },
    };
  });
  return {
    forCommand: ([program = '', ...args]) =>
      rules.find(
        ({ isForTool, isNamed, pattern }) =>
          !isForTool &&
          (isNamed(posix.normalize(program)) || isNamed(posix.basename(program))) &&
          pattern.match(args) >= 0,
      )?.concern,
    forTool: (tool) => rules.find(({ isForTool, isNamed }) => isForTool && isNamed(tool))?.concern,
    classify: config.classification && compileClassification(config.classification),
  };
}
