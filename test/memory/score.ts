import { recallRate } from './recall-set.ts';

const [entries, tasks] = process.argv.slice(2);
if (!tasks) {
  console.error('Usage: npm run recall -- ENTRIES.jsonl TASKS.jsonl');
  process.exit(2);
}
console.log(`With a scope: ${recallRate(entries, tasks).toFixed(1)}%`);
console.log(`Without: ${recallRate(entries, tasks, { withPaths: false }).toFixed(1)}%`);
