import { withinSize } from '../effects.ts';
import { UNKNOWN } from '../marks.ts';

export interface Makefile {
  /** The shell commands behind the goals and their prerequisites. With no goal, those of the first target. */
  commandsFor(goals: string[], settings: ReadonlyMap<string, string>): string[];
}

interface Target {
  needs: string[];
  recipe: string[];
}

const DEEPEST_VARIABLE = 5;

/** Enough of make, and of just, to see what a named target runs. Whatever is computed stays unknown. */
export function parseMakefile(text: string): Makefile {
  const variables = new Map(Object.entries({ MAKE: 'make', RM: 'rm -f', CURDIR: '.', PWD: '.', HOME: '$$HOME' }));
  const targets = new Map<string, Target>();
  let current: Target[] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    const setting = /^(?:export )?([\w.-]+)\s*[:?]*=(.*)/.exec(line);
    const header = /^([^\s#:][^#:]*)::?([^#;]*)(?:;(.*))?/.exec(line);
    if (/^\s+\S/.test(line)) {
      for (const target of current) target.recipe.push(line.trim().replace(/^[@+-]+/, ''));
    } else if (setting) {
      variables.set(setting[1] ?? '', setting[2]?.trim() ?? '');
    } else if (header) {
      current = (header[1] ?? '')
        .trim()
        .split(/\s+/)
        .map((name) => {
          const target = targets.get(name) ?? { needs: [], recipe: [] };
          target.needs.push(...(header[2] ?? '').trim().split(/\s+/));
          if (header[3]) target.recipe.push(header[3]);
          targets.set(name, target);
          return target;
        });
    }
  }

  return {
    commandsFor(goals, settings) {
      const expand = (line: string, depth = 0): string =>
        withinSize(
          line.replace(
            /\$\$|\$[({]([\w.-]+)[)}]|\$\((?:[^()]|\([^()]*\)){0,500}\)|\$[@<^*?]|\{\{[^{}]*\}\}/g,
            (whole, name = '') => {
              const value = settings.get(name) ?? variables.get(name);
              if (whole === '$$') return '$';
              return value === undefined || depth > DEEPEST_VARIABLE ? UNKNOWN : expand(value, depth + 1);
            },
          ),
        );
      const first = [...targets.keys()].filter((name) => !/^\.|%/.test(name)).slice(0, 1);
      // A set visits what is added to it on the way, and each name once.
      const wanted = new Set(goals.length > 0 ? goals : first);
      for (const name of wanted) for (const need of targets.get(name)?.needs ?? []) wanted.add(need);
      return [...wanted].reverse().flatMap((name) => targets.get(name)?.recipe.map((line) => expand(line)) ?? []);
    },
  };
}
