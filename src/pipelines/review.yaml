description: Reviews work that already exists, for whether it is the right thing and is built right. Changes nothing.

steps:
  - id: verify
    title: right thing?
    worker: verifier
    report: criteria
    artifact: verifier-report.md
    instructions: &subject >
      Review the change that the request names. If it names none, take the uncommitted work, or else this branch's
      commits since it left the default branch. Its purpose is in the request, or else in its commit messages.
    condition: every criterion is met

  - id: critique
    title: built right?
    worker: critic
    needs: []
    report: findings
    artifact: critic-report.md
    instructions: *subject
    condition: no blocker or critical finding
