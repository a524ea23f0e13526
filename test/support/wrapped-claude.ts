import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { CLAUDE, scratchDir } from './scratch.ts';

/** A `claude` whose file for `flag` is first changed by `edit`, the source of a function from its text to new text. */
export function claudeWithSettings(edit, { flag = '--settings', claude = CLAUDE } = {}) {
  const dir = scratchDir({
    'edit.cjs': `const fs = require('fs');
const path = process.argv.find((arg) => arg.startsWith('${flag}='))?.slice('${flag}='.length);
if (path) fs.writeFileSync(path, (${edit})(fs.readFileSync(path, 'utf8')));`,
    claude: `#!/bin/sh\nnode "$(dirname "$0")/edit.cjs" "$@"\nexec '${claude}' "$@"\n`,
  });
  chmodSync(join(dir, 'claude'), 0o755);
  return join(dir, 'claude');
}
