import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readNewSettings } from '../../src/judge/env-files.ts';
import { scratchDir, writeFiles } from '../support/scratch.ts';

test('a .env file is read again only if it has changed, or was too new for its time to show that', () => {
  const root = scratchDir({ '.env': 'A=1' });
  const read = () => Object.fromEntries(readNewSettings(join(root, '.env')));
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() });
  onTestFinished(() => vi.useRealTimers());
  expect([read(), read()]).toEqual([{ A: '1' }, { A: '1' }]);
  vi.setSystemTime(Date.now() + 60_000);
  expect([read(), read()]).toEqual([{ A: '1' }, {}]);
  writeFiles(root, { '.env': 'A=22' });
  expect(read()).toEqual({ A: '22' });
});
