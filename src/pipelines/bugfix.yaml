description: A defect. Finds the cause, reproduces it in a failing test, patches it, and reviews the patch.
extends: feature
without: [plan, tests]

steps:
  - id: research
    title: investigate
    worker: investigator
    condition: the root cause is named

  - id: reproduce
    use: feature/tests
    after: research
    title: reproduce
    artifact: reproduction-report.md
    instructions: >
      Write the smallest test that shows the reported symptom, through the interface that the reporter used. Add one
      for each other case that the investigation traced to the same cause.

  - id: build
    title: patch
    instructions: Remove the cause that the investigation named, wherever it occurs in scope. Do not refactor around it.
