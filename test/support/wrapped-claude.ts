import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { CLAUDE, scratchDir } from './scratch.ts';

/** A `claude` whose --settings file is first changed by `edit`, the source of a function from its text to new text. */
export function claudeWithSettings(edit) {
  const dir = scratchDir({
    'edit.cjs': `const fs = require('fs');
const path = process.argv.find((arg) => arg.startsWith('--settings='))?.slice('--settings='.length);
if (path) fs.writeFileSync(path, (${edit})(fs.readFileSync(path, 'utf8')));`,
    claude: `#!/bin/sh\nnode "$(dirname "$0")/edit.cjs" "$@"\nexec '${CLAUDE}' "$@"\n`,
  });
  chmodSync(join(dir, 'claude'), 0o755);
  return join(dir, 'claude');
}
