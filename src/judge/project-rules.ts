import { compileClassification } from './classification.ts';
import { choices } from './pattern.ts';
import { compileCommand } from './project-command.ts';
import type { ActionClassification, ProjectRuleList } from './project-rules-schema.ts';
import type { Concern, ProjectRules } from './ruling.ts';

/** The first rule that matches decides. `classification` is the whole of action-classification.yaml. */
export function compileProjectRules(config: {
  rules?: (ProjectRuleList[number] & Pick<Concern, 'onlyTightens'>)[];
  classification?: ActionClassification;
}): ProjectRules {
  const rules = (config.rules ?? []).map(({ command, tool, class: actionClass, reason, onlyTightens }) => {
    const name = command ?? tool;
    const isStrict = actionClass === 'high_risk' || actionClass === 'external_facing';
    return {
      isCommand: command === undefined ? undefined : compileCommand(command, isStrict),
      isTool: tool === undefined ? undefined : choices(tool),
      concern: {
        rule: `project: ${name}`,
        class: actionClass,
        onlyTightens,
        reason: reason ?? `The project's config classes "${name}" as ${actionClass}.`,
      },
    };
  });
  return {
    forCommand: (argv, fromRoot) => rules.find(({ isCommand }) => isCommand?.(argv, fromRoot))?.concern,
    forTool: (tool) => rules.find(({ isTool }) => isTool?.(tool))?.concern,
    classify: config.classification && compileClassification(config.classification),
  };
}
