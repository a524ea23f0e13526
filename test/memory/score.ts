import { recallRates } from './recall-set.ts';

const [entries, tasks] = process.argv.slice(2);
if (!tasks) {
  console.error('Usage: npm run recall -- ENTRIES.jsonl TASKS.jsonl');
  process.exit(2);
}
const { drafted, scopeOnly, drafter } = recallRates(entries, tasks);
console.log(`With the scope and any guesses: ${drafted.toFixed(1)}%`);
console.log(`With the scope alone: ${scopeOnly.toFixed(1)}%`);
console.log(`With neither: ${drafter.toFixed(1)}%`);
