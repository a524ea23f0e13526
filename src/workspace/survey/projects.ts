import { posix } from 'node:path';
import { isIgnored } from '../../judge/paths/ignored.ts';
import { ECOSYSTEMS } from './ecosystems.ts';
import type { Folder } from './folder.ts';
import { membersOf } from './tasks.ts';
import type { Ecosystem } from './tools.ts';

export interface Project {
  folder: Folder;
  ecosystem: Ecosystem;
}

const NOT_A_SUBPROJECT =
  /^[._]|^(?:node_modules|vendor|third[-_]?party|extern(?:al)?|deps|venv|dist|build|target|docs?|website|site|examples?|samples?|demos?|playgrounds?|templates?|fixtures?|testdata|e2e|bench(?:marks?)?|fuzz|scripts|tools|contrib|support|poc|prototypes?|experiments|archived?)$/i;
const TEST_FOLDER = /(?:^|[/_-])tests?(?:\/|$)/;
const DEEPEST = 2;
const MOST_FOLDERS = 300;

/** The root's projects, and those below it that are not part of one above them. */
export function findProjects(root: Folder): Project[] {
  const projects: Project[] = [];
  const folders = [root];
  for (const folder of folders) {
    for (const ecosystem of Object.keys(ECOSYSTEMS) as Ecosystem[]) {
      // In .NET the tests are a project of their own. Elsewhere a project in a test folder is a fixture.
      if (!ECOSYSTEMS[ecosystem].isProject(folder) || (TEST_FOLDER.test(folder.dir) && ecosystem !== 'dotnet'))
        continue;
      const above = projectAround(projects, folder, ecosystem);
      if (!above || standsAlone(folder, above)) projects.push({ folder, ecosystem });
    }
    if (folder.upward().length <= DEEPEST)
      folders.push(
        ...folder
          .folders()
          .filter(mayHoldProject)
          .slice(0, MOST_FOLDERS - folders.length),
      );
  }
  return projects;
}

/** The nearest project of this ecosystem that a folder lies in. */
export function projectAround(projects: Project[], folder: Folder, ecosystem: Ecosystem): Project | undefined {
  const ofKind = projects.filter((project) => project.ecosystem === ecosystem);
  return folder.upward().flatMap(({ dir }) => ofKind.filter((project) => project.folder.dir === dir))[0];
}

/** Whether the checks of the project above would pass this one by. */
function standsAlone(folder: Folder, { folder: above, ecosystem }: Project): boolean {
  if (ecosystem === 'js') return !membersOf(above).some(({ dir }) => above.at(dir).dir === folder.dir);
  if (ecosystem === 'python') return folder.has('pyproject.toml') && folder.has('tests') && !above.has('tests');
  return ecosystem === 'go';
}

function mayHoldProject(folder: Folder): boolean {
  return (
    !NOT_A_SUBPROJECT.test(posix.basename(folder.dir)) &&
    !folder.has('.git') &&
    !isIgnored(folder.root, folder.dir, true)
  );
}
