import { expect, test } from 'vitest';
import { maskView } from '../../src/app/screen/mask-view.ts';
import { learnSecrets } from '../../src/judge/known-secrets.ts';
import { WORKING } from './support/views.ts';

test('a verdict is masked once, and again when a new secret is learned', () => {
  const verdicts = [{ ...WORKING.verdicts[0], action: 'echo marzipan' }];
  const view = { ...WORKING, problem: 'marzipan', verdicts, run: { ...WORKING.run, verdicts } };
  expect(maskView(view)).toEqual(view);
  expect(maskView(view).verdicts[0]).toBe(maskView(view).run.verdicts[0]);
  learnSecrets({ DEPLOY_TOKEN: 'marzipan' });
  expect(JSON.stringify(maskView(view))).not.toContain('marzipan');
});
