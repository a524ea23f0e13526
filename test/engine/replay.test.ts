import { expect, test } from 'vitest';
import { reduce } from '../../src/engine/reduce.ts';
import { reducerForReplay } from '../../src/engine/replay.ts';
import { Bench } from '../support/engine.ts';

test('a replay ends where event-by-event does, and leaves the state that it started from alone', () => {
  const { run } = Bench.pipeline('quick').playTo('build');
  const edit = (path) => ({ from: 't', to: 't', paths: [path] });
  const wrote = (path) => ({ type: 'files-written', step: 'build', edit: edit(path), known: [], strays: [] });
  const rewound = { type: 'rewound', step: 'build', edit: edit('x'), dropped: [] };
  const events = [wrote('a'), { type: 'judged', verdicts: [] }, wrote('b'), rewound, wrote('c'), wrote('d')];
  const through = (reducer) => events.reduce((state, event) => reducer(state, event, { actor: 'person', at: 1 }), run);
  const before = structuredClone(run);
  expect(through(reducerForReplay())).toEqual(through(reduce));
  expect(run).toEqual(before);
});
