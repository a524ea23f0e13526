description: Checks a finished change against what its author claims about it. Changes nothing.

steps:
  - id: claims
    title: list claims
    worker: researcher
    artifact: claims.md
    instructions: >
      Find the change that the request means: a branch, commits, a pull request, or else the uncommitted work. Give the
      git command that shows it. Then number every claim that its author makes in the request, commit messages,
      changelog, docs and hand-off notes, quoting each with its source. Do not judge them.
    condition: every claim is listed

  - id: audit
    worker: auditor
    report: criteria
    artifact: audit-report.md
    condition: every claim holds
