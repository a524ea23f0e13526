import { runCommandLine } from './command-line.ts';

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit());
void runCommandLine(process.argv.slice(2));
