import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/store/package-root.ts';
import { generatedFiles } from './reference.ts';

// Rewrites schemas/ and the generated tables in docs/.
for (const [path, text] of generatedFiles()) writeFileSync(join(PACKAGE_ROOT, path), text);
