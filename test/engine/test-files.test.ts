import { expect, test } from 'vitest';
import { isTestFile } from '../../src/engine/test-files.ts';

const words = (text) => text.trim().split(/\s+/);

test.each(
  words(`test.js src/a.test.tsx a.spec.mjs src/__tests__/a.js src/__snapshots__/a.snap login.cy.ts test_a.py a_test.py
    conftest.py pkg/a_test.go pkg/testdata/in.json tests/cli.rs src/tests.rs src/test/java/A.java ATest.kt LoginIT.java
    app/src/androidTest/A.kt App.Tests/A.cs spec/models/a_spec.rb features/a.feature t/basic.t a_test.exs
    test/fixtures/a.md integration-tests/run.sh a_unittest.cc src/testUtils.js test_helpers.py
    src/mocks/api.ts expected.json data/sum.expected.txt golden/page.html`),
)('%s is a test', (path) => {
  expect(isTestFile(path)).toBe(true);
});

test.each(
  words(`src/latest.ts src/contest/a.py Latest.java AUDIT.java src/testimonials.tsx docs/api-spec.md specs/001/plan.md
    openapi.spec.yaml .github/workflows/test.yml src/engine/test-files.ts src/attest.go
    src/expected-value.js unexpected.json README.md`),
)('%s is not', (path) => {
  expect(isTestFile(path)).toBe(false);
});
