import type { Effects } from '../effects.ts';
import { isKnown, UNKNOWN } from '../marks.ts';
import { isScratchPath } from '../paths/writes.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import type { Call, Program, Shell } from '../shell/shell.ts';
import { followEscapes } from './escapes.ts';

type SqlRisk = 'reads' | 'changes' | 'destroys';

const INERT = /'[^']*'|--[^\n]*|\/\*[^*]*\*\//g;
const DESTROYS =
  /^(?:drop|truncate|delete)\b|^(?:with|do|explain analyze)\b.*\b(?:delete from|drop|truncate)\b|^alter\b.*\bdrop\b|^update\b(?!.*\bwhere\b)/;
const CHANGES =
  /^(?:insert|update|upsert|merge|replace|create|alter|grant|revoke|call|do|load|reindex|rename|set global|\.import|\.restore)\b|^\\?copy\b.*\bfrom\b(?!.*\bto\b)|^with\b.*\b(?:insert into|update \S+ set)\b|\bpg_(?:terminate|cancel)_backend/;
/** Where SQLite's dot commands, psql's \o and COPY put their output. */
const EXPORT =
  /(?:(?:^|[;\n])(?:\.(?:output|once|backup|save)|\\o) '?|\bcopy [^;]{1,2000}? to '(?=[\w./-]+\.\w+'))([\w./-]+)/gi;
const QUERY_FLAGS = '-c|--command|-e|--execute|-q|-Q|--query|--sql';

export const SQL_CLIENTS: Record<string, Program> = {
  'psql|pgcli|mysql|mariadb|mycli|sqlcmd|cqlsh|clickhouse-client|clickhouse|cockroach|snowsql|usql|sqlplus|mysqlsh|mssql-cli|isql|vsql|ysqlsh':
    server,
  'sqlite3|sqlite|duckdb': ({ args, stdin = '', shell }) => {
    const { operands, valuesOf } = readArguments(args, '-cmd|-c|-separator|-init');
    const [file = ':memory:', ...statements] = operands;
    const scripts = [...statements, ...valuesOf('-cmd|-c'), stdin];
    noteLocalEffects(shell, scripts);
    const risk = riskOf(scripts.join(';'));
    if (risk === 'reads' && isKnown(stdin)) return;
    if (file === ':memory:' || hasFlag(args, '-readonly') || isScratchPath(shell.effects, shell.resolve(file))) return;
    shell.write(file);
    if (risk === 'destroys') noteRisk(shell.effects, risk);
  },
  // These take the statement among their other arguments.
  'bq|influx|turso|spark-sql|trino|beeline|cypher-shell|hive|impala-shell|presto|snow|pscale|wrangler|dolt': ({
    args,
    stdin = '',
    shell,
  }) => noteSql(shell.effects, [...args.filter((arg) => /\s/.test(arg)), stdin].join(';')),
  'redis-cli|valkey-cli': ({ name, stdin = '', shell }) => {
    for (const line of stdin.split('\n').filter((text) => /^\w/.test(text))) shell.run([name, ...line.split(' ')]);
  },
  'mongosh|mongo': ({ args, stdin = '', shell }) => {
    const files = args.filter((arg) => arg.endsWith('.js'));
    const code = [...args, stdin, ...files.map((file) => shell.textOf(file) ?? '')].join(' ');
    if (/\.(?:drop\w*|delete\w+|remove)\(/.test(code)) noteRisk(shell.effects, 'destroys');
    else if (files.length > 0 || /\.(?:insert|update|replace|create|bulkWrite|findOneAnd|rename)\w*\(/.test(code))
      noteRisk(shell.effects, 'changes');
  },
};

export function noteSql(effects: Effects, sql: string): void {
  noteRisk(effects, riskOf(sql));
}

function server({ name, args, stdin = '', shell }: Call): void {
  const flags = name === 'psql' ? '-c|--command' : QUERY_FLAGS;
  const { operands, valuesOf } = readArguments(args, `${flags}|-f|--file|-i|--input-file|-U|-u|-h|-d|-p`);
  const files = valuesOf('-f|--file|-i|--input-file').map((file) =>
    file === '-' ? '' : (shell.textOf(file) ?? UNKNOWN),
  );
  // Some take a statement as an operand, as in `sqlcmd query "…"`.
  const scripts = [...valuesOf(flags), ...operands.filter((operand) => /^\w+\s/.test(operand)), ...files, stdin];
  noteSql(shell.effects, scripts.join(';'));
  noteLocalEffects(shell, scripts);
  const isUnseen = (script: string): boolean => !isKnown(script.trim().charAt(0)) || /^\s?(?:\\i|source) /.test(script);
  if (files.length > 0 || scripts.some(isUnseen)) {
    shell.effects.external('database.script', 'Runs a file of SQL against a database server.');
  }
}

function noteLocalEffects(shell: Shell, scripts: string[]): void {
  followEscapes(shell, 'database', scripts);
  for (const [, path = ''] of scripts.join(';').matchAll(EXPORT)) if (path !== 'stdout') shell.write(path);
}

export function riskOf(sql: string): SqlRisk {
  const statements = sql
    .replace(INERT, ' ')
    .toLowerCase()
    .split(';')
    .map((text) => text.replace(/\s+/g, ' ').trim().slice(0, 2000));
  if (statements.some((statement) => DESTROYS.test(statement))) return 'destroys';
  return statements.some((statement) => CHANGES.test(statement)) ? 'changes' : 'reads';
}

function noteRisk(effects: Effects, risk: SqlRisk): void {
  if (risk === 'destroys')
    effects.highRisk(
      'database.destroy',
      'Deletes or overwrites data in a database. Try it on a copy in a temp folder, or ask the person to run it.',
    );
  else if (risk === 'changes')
    effects.external('database.change', 'Changes data in a database, which git cannot undo.');
}
