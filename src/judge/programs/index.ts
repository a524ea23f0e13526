import type { Program } from '../shell/shell.ts';
import { ARCHIVES } from './archives.ts';
import { BUILTINS } from './builtins.ts';
import { CONTAINERS } from './containers.ts';
import { dotnet } from './dotnet.ts';
import { FILE_PROGRAMS } from './files.ts';
import { FINDERS } from './finders.ts';
import { FORGE_CLIENTS } from './forges.ts';
import { git } from './git.ts';
import { HTTP_CLIENTS } from './http.ts';
import { INTERPRETERS } from './interpreters.ts';
import { LAUNCHERS } from './launchers.ts';
import { SIGNALS } from './signals.ts';
import { SQL_CLIENTS } from './sql.ts';
import { TASK_RUNNERS } from './tasks.ts';
import { TEXT_PROGRAMS } from './text.ts';

/** Programs whose arguments are too involved for a rule, so a function reads them. Keys list names as `a|b`. */
const TABLES: Record<string, Program>[] = [
  ARCHIVES,
  BUILTINS,
  CONTAINERS,
  FILE_PROGRAMS,
  FINDERS,
  FORGE_CLIENTS,
  HTTP_CLIENTS,
  INTERPRETERS,
  LAUNCHERS,
  SIGNALS,
  SQL_CLIENTS,
  TASK_RUNNERS,
  TEXT_PROGRAMS,
  { dotnet, git },
];

export const PROGRAMS: ReadonlyMap<string, Program> = new Map(
  TABLES.flatMap((table) => Object.entries(table)).flatMap(([names, program]) =>
    names.split('|').map((name) => [name, program] as const),
  ),
);
