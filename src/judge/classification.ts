import { createContext, Script } from 'node:vm';
import { type ActionClassification, toRegExp } from './project-rules-schema.ts';
import type { Concern, ProjectRules } from './ruling.ts';

const FILE = '.pipelines/action-classification.yaml';
const TIME_LIMIT_MS = 250;
/**
 * The classes that are read from the file, strictest first. Milder ones are ignored, so that a text match can never
 * relax a built-in rule.
 */
const CLASSES = ['human_only_under_autonomous', 'high_risk', 'external_facing'] as const;
const TOOL_NAMES = new Map(Object.entries({ str_replace_editor: 'edit', create_file: 'write', monitor: 'bash' }));

export function compileClassification({ classification }: ActionClassification): ProjectRules['classify'] {
  const entries = CLASSES.flatMap((name) =>
    (classification?.[name] ?? []).map(({ tool, pattern, note }) => ({
      tool: toolName(tool ?? 'bash'),
      pattern: toRegExp(pattern ?? ''),
      concern: {
        rule: `classification.${name}`,
        class: name === 'external_facing' ? name : 'high_risk',
        reason: `${FILE} lists this as ${name}${note ? `: ${note.trim()}` : '.'}`,
      } satisfies Concern,
    })),
  );
  // Only a script run by node:vm can be stopped in the middle of a regular expression.
  const sandbox = createContext({});
  const script = new Script('search()');

  return (tool, text, atStart) => {
    const candidates = entries.filter((entry) => entry.tool === toolName(tool));
    if (candidates.length === 0) return undefined;
    let tried = '';
    sandbox.search = (): Concern | undefined =>
      candidates.find(({ pattern }) => {
        tried = pattern.source;
        const index = text.search(pattern);
        return atStart ? index === 0 : index >= 0;
      })?.concern;
    try {
      return script.runInContext(sandbox, { timeout: TIME_LIMIT_MS }) as Concern | undefined;
    } catch {
      const reason = `The pattern ${tried} in ${FILE} took too long on this call. Simplify the pattern.`;
      return { rule: 'classification.timeout', class: 'high_risk', verdict: 'escalate', reason };
    }
  };
}

function toolName(name: string): string {
  const lower = name.toLowerCase();
  return TOOL_NAMES.get(lower) ?? lower;
}
