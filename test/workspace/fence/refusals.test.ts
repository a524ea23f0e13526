import { expect, test } from 'vitest';
import { refusedPaths } from '../../../src/workspace/fence/refusals.ts';

const MOUNTS = [{ path: '/srv/app/data/huge.db', isWritable: false }];

test.each([
  ["rm: cannot remove 'data/huge.db': Device or resource busy", ['/srv/app/data/huge.db']],
  // Node.js 24 names only the folder that it was asked to remove.
  [", Unknown error: Device or resource busy 'data'", ['/srv/app/data/huge.db']],
  ["rmdir: failed to remove 'other': Device or resource busy", undefined],
  ["chown: changing ownership of 'data': Operation not permitted", undefined],
])('what the fence refused is read from: %s', (output, paths) => {
  expect(refusedPaths(output, '/srv/app', MOUNTS)).toEqual(paths);
});
