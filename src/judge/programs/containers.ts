import { hasFlag, readArguments } from '../pattern.ts';
import { CONTAINER_FLAGS } from '../rules/wrappers.ts';
import type { Program } from '../shell/shell.ts';

export const CONTAINERS: Record<string, Program> = {
  'docker|podman|nerdctl': ({ args, stdin, shell }) => {
    const [verb, ...rest] = args[0] === 'container' ? args.slice(1) : args;
    const target = rest.at(-1) ?? '';
    if (verb === 'cp' && !target.includes(':')) shell.write(target);
    if (verb !== 'run') return undefined;

    const image = readArguments(rest, CONTAINER_FLAGS).firstOperand;
    const own = rest.slice(0, image);
    const mounts = readArguments(own, CONTAINER_FLAGS)
      .valuesOf('-v|--volume')
      .map((mount) => mount.split(':')[0] ?? '');
    const opensHost = (path: string): boolean =>
      /^\/(?:etc|root|home)?$|docker\.sock$/.test(path) || path === shell.effects.context.home;
    if (hasFlag(own, '--privileged') || own.includes('--pid=host') || mounts.some(opensHost)) {
      shell.effects.highRisk('containers.host', 'Gives a container control of this machine.');
    }
    for (const path of mounts) shell.read(path);
    return image + 1 < rest.length ? shell.fork({ isElsewhere: true }).run(rest.slice(image + 1), stdin) : undefined;
  },
};
