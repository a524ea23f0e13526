import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licence of each library that the bundle holds a copy of. `inputs` are the files that went into it. */
export function notices(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const sections = [...folders].map(noticeOf).sort();
  return `${['steplamp is bundled with these libraries.', ...new Set(sections)].join(`\n\n${'-'.repeat(79)}\n\n`)}\n`;
}

function noticeOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const { name, version, license, repository } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder)
    .filter((file) => /^(?:licen[cs]e|notice|copying)/i.test(file))
    .map(read);
  const pointer = `The package has no licence file. Its source: ${repository?.url ?? repository}`;
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : [pointer])].join('\n\n');
}
