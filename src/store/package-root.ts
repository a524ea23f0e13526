import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** The folder that holds steplamp's own package.json, whether this code runs from src/ or from the bundle. */
export const PACKAGE_ROOT: string = dirname(createRequire(import.meta.url).resolve('steplamp/package.json'));
