import { holdsFetchedSecret, UNKNOWN } from '../marks.ts';
import { choices, hasFlag, readArguments } from '../pattern.ts';
import { indexByProgram } from '../rules/rule.ts';
import { WRAPPERS } from '../rules/wrappers.ts';
import type { Call } from './shell.ts';

const wrappersFor = indexByProgram(WRAPPERS);

/** Judges the command that a wrapper would start. Undefined when the call is no wrapper. */
export function unwrap({ name, args, stdin, shell }: Call): string | undefined {
  for (const { entry: wrapper, pattern } of wrappersFor(name)) {
    const end = pattern.match(args);
    if (end < 0) continue;
    const valued = [wrapper.valued, wrapper.script, wrapper.folder, wrapper.outputs].join('|');
    let [own, argv] = [args.slice(0, end), args.slice(end)];
    for (let skipped = 0; skipped <= (wrapper.skip ?? 0); skipped++) {
      const cut = readArguments(argv, valued).firstOperand + (skipped < (wrapper.skip ?? 0) ? 1 : 0);
      [own, argv] = [[...own, ...argv.slice(0, cut)], argv.slice(cut)];
    }
    if (wrapper.after) {
      const cut = args.findIndex(choices(wrapper.after)) + 1 || args.length;
      [own, argv] = [args.slice(0, cut), args.slice(cut)];
    }
    if (wrapper.unless && hasFlag(own, wrapper.unless))
      return name === 'command' ? shell.run(['which', ...argv]) : UNKNOWN;

    const { valuesOf } = readArguments(own, valued);
    for (const path of valuesOf(wrapper.outputs ?? '')) shell.write(path);
    const inner = name === 'command' || name === 'builtin' ? shell : shell.fork();
    for (const folder of valuesOf(wrapper.folder ?? '')) inner.cwd = shell.folderAt(folder);
    // The workspace member's folder is unknown, so its writes are left to the disk check.
    if (wrapper.member && hasFlag(own, wrapper.member)) inner.cwd = `${shell.effects.context.root}/${UNKNOWN}`;
    const start = argv.findIndex((arg) => !/^\w+=/.test(arg) && !(name === 'env' && holdsFetchedSecret(arg)));
    for (const setting of argv.splice(0, start < 0 ? argv.length : start)) {
      inner.variables.set(setting.slice(0, Math.max(setting.indexOf('='), 0)), setting.slice(setting.indexOf('=') + 1));
    }
    if (wrapper.concern && !wrapper.concernUnless?.test(args.join(' '))) shell.effects.note(wrapper.concern);
    const keepsInput = wrapper.concern !== undefined || argv.length === 0;
    if (holdsFetchedSecret((keepsInput ? (stdin ?? '') : '') + (wrapper.concern ? args.join('') : '')))
      shell.effects.exposeSecrets();
    if (wrapper.isElsewhere) inner.isElsewhere = shell.effects.mayWrite = true;

    const [script] = valuesOf(wrapper.script ?? '');
    if (script !== undefined) return inner.runText([script, ...argv].join(' '), stdin);
    if (argv.length === 0)
      return name === 'env' ? inner.environment() : wrapper.joins && stdin ? inner.runText(stdin) : UNKNOWN;
    return wrapper.joins ? inner.runText(argv.join(' '), stdin) : inner.run(argv, stdin);
  }
  return undefined;
}
