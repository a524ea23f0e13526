// Runs only after steplamp has died without cleaning up, and ends what it left behind.
import { endFamily } from './family.ts';
import { readLedger, removeLedger } from './ledger.ts';
import { systemTable } from './table.ts';

const [file = '', marker = '', pid, startedAt] = process.argv.slice(2);
const owner = { pid: Number(pid), startedAt: Number(startedAt) };
await endFamily({ owner, marker, known: new Map(readLedger(file)) }, systemTable);
removeLedger(file, marker);
