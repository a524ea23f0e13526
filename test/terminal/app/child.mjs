// A stand-in program. It logs the bytes and sizes that it is given, and prints whatever is appended to `output`.
import { appendFileSync, openSync, readFileSync, watch } from 'node:fs';

const dir = process.argv[2];
const output = openSync(`${dir}/output`, 'r');
const { stdin, stdout } = process;
stdin.setRawMode(true);
stdin.on('data', (bytes) => appendFileSync(`${dir}/input`, bytes));
process.on('SIGWINCH', () => appendFileSync(`${dir}/sizes`, `${stdout.getWindowSize().join('x')}\n`));
watch(`${dir}/output`, () => stdout.write(readFileSync(output)));
appendFileSync(`${dir}/pid`, String(process.pid));
stdout.write('\x1b[?2004hready');
