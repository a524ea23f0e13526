import type { Document, DocumentRef, RewindPreview, RunSummary } from '../../../src/view/model.ts';
import { minutesAgo } from './views.ts';

export const PLAN = `# Plan: close the 409 race

Two saves of one note can **both pass** the version check before either writes, so the second silently wins. We queue writes for each note in \`save.ts\`, as [the ADR](docs/adr/7.md) suggests.

## Steps

1. Add a test that saves twice at once
2. Serialise writes by note id
   - keep the queue in memory
   - [x] drop a queue when it empties

> The public API does not change.

## Risks

| Risk | Likelihood | Answer |
|---|---|---|
| A slow write holds the queue | low | time out after *5 s* |
| Several processes | none today | out of scope |

\`\`\`ts
await queueFor(note.id).run(() => write(note));
\`\`\`
`;

const MANIFEST = `# Drafted from docs/spec.md
goal: "Close the 409 race on save"
allowed_paths:
  - src/api/
  - test/api/ # new tests go here
forbidden_paths:
  - src/api/auth.ts
checks:
  - npm test
risk: low
retries: 3
`;

const DIFF = `diff --git a/src/api/save.ts b/src/api/save.ts
index 3f1c2aa..9b0e4d1 100644
--- a/src/api/save.ts
+++ b/src/api/save.ts
@@ -8,6 +8,9 @@ import { store } from './store.ts';
 export async function save(note: Note) {
-  const current = await store.read(note.id);
+  const current = await store.readLocked(note.id);
   if (current.version !== note.version) throw new Conflict();
-  return store.write(note);
+  return queueFor(note.id).run(async () => {
+    await store.write(note);
+    return note.version + 1;
+  });
 }
 
diff --git a/src/ui/App.tsx b/src/ui/App.tsx
index 1111111..2222222 100644
--- a/src/ui/App.tsx
+++ b/src/ui/App.tsx
@@ -40,2 +40,2 @@ export function App() {
-  const retries = 1;
+  const retries = 5;
   return <Editor retries={retries} />;
`;

const LOG = `> notes@1.0.0 test
> node --test

ok 1 - saves a note
not ok 2 - two saves at once give one 409
  AssertionError: expected 409, got 200
# pass 1
# fail 1
`;

const TIMELINE = `11:40  person    started the run
11:42  person    APPROVE at the manifest gate
11:56  steplamp  npm test failed (exit 1), as it must
`;

export function documentFor(ref: DocumentRef): Document {
  if (ref.kind === 'diff')
    return { title: 'Changes in this run', format: 'diff', text: DIFF, outOfScope: ['src/ui/App.tsx'] };
  if (ref.kind === 'timeline') return { title: 'Timeline', format: 'text', text: TIMELINE };
  if (ref.path.endsWith('.md')) return { title: ref.title, format: 'markdown', text: PLAN };
  if (ref.path.endsWith('.yaml')) return { title: ref.title, format: 'yaml', text: MANIFEST };
  return { title: ref.title, format: 'log', text: LOG };
}

export const PIPELINES = [
  { name: 'quick', description: 'One gate, then the lead builds until the checks pass.' },
  { name: 'feature', description: 'Research, a plan, failing tests, the build and three reviews.' },
];

const summary = { source: 'steplamp', pipeline: 'feature', lamp: 'Step 5/8 active: Build' } as const;

export const RUNS: RunSummary[] = [
  {
    ...summary,
    id: 'close-the-race',
    title: 'Close the 409 race on save',
    state: 'foreground',
    updatedAt: minutesAgo(1),
  },
  {
    ...summary,
    id: 'export',
    title: 'Export notes as PDF',
    pipeline: 'team',
    state: 'dormant',
    updatedAt: minutesAgo(200),
  },
  { ...summary, id: 'search', title: 'Fuzzy search', source: 'sherpa', state: 'done', updatedAt: minutesAgo(4000) },
  {
    ...summary,
    id: 'cloned',
    title: 'From a clone',
    state: 'dormant',
    updatedAt: minutesAgo(9000),
    problem: 'Not adopted.',
  },
];

export const REWIND: RewindPreview = {
  files: [
    { path: 'src/api/save.ts', effect: 'restore' },
    { path: 'src/api/queue.ts', effect: 'delete' },
  ],
  conflicts: [],
  steps: ['Build'],
};
