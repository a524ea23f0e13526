import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { isProgram } from '../fence/programs.ts';
import type { Folder } from './folder.ts';

const PROBE_MS = 5000;

/** What is installed. No program of the project is started to find out, since it may be a stranger's. */
export class Programs {
  private readonly modules = new Map<string, boolean>();

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  has(folder: Folder, program: string): boolean {
    if (program.includes('/')) return isProgram(isAbsolute(program) ? program : join(folder.path, program));
    return (
      this.onPath(program) !== undefined ||
      folder.upward().some(({ path }) => isProgram(join(path, 'node_modules/.bin', program)))
    );
  }

  /** Whether `python -m module` would find its module. */
  hasModule(folder: Folder, python: string, module: string): boolean {
    if (module === 'unittest') return true;
    if (python.includes('/')) {
      const environment = folder.at(python).at('../..');
      return (
        environment.has(`bin/${module}`) ||
        environment
          .at('lib')
          .folders()
          .some((lib) => lib.has(`site-packages/${module}`))
      );
    }
    const key = `${python} ${module}`;
    const probe = [
      '-c',
      'import importlib.util as u, sys; sys.path.pop(0); sys.exit(not u.find_spec(sys.argv[1]))',
      module,
    ];
    const found =
      this.modules.get(key) ??
      spawnSync(this.onPath(python) ?? python, probe, {
        cwd: tmpdir(),
        env: this.env,
        timeout: PROBE_MS,
        stdio: 'ignore',
      }).status === 0;
    this.modules.set(key, found);
    return found;
  }

  private onPath(program: string): string | undefined {
    const folders = (this.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
    return folders.map((folder) => join(folder, program)).find(isProgram);
  }
}
