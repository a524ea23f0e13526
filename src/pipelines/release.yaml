description: Shipping a version. Audits the release tooling and rehearses locally before anything leaves the machine.
extends: feature
without: [research, plan, tests]

steps:
  - id: audit
    after: preflight
    title: audit tooling
    worker: release-auditor
    artifact: release-audit.md
    condition: the audit is accepted
    gate: Prepare the release, given this audit?

  - id: build
    title: prepare
    instructions: >
      Fix what the audit found, then make the release's own changes: the version wherever it is written, the changelog
      and the docs. Do not tag, push or publish. That comes after a rehearsal and a person's approval.

  - id: drift
    instructions: Nothing has been tagged or published yet, and should not have been. Judge the prepared tree.

  - id: rehearse
    after: critique
    worker: rehearser
    needs: [drift, critique]
    report: criteria
    artifact: rehearsal-report.md
    condition: the release works locally
    gate: The rehearsal is over. Publish this release?
    back_to: build

  - id: publish
    after: rehearse
    worker: lead
    owns: manifest
    publishes: true
    artifact: publish-report.md
    instructions: >
      Run the publishing commands that the rehearsal report lists, in order, one call each, and change no file by hand.
      If one fails, stop and report BLOCKED with its output: never move a tag, force a push or publish again to get
      past it. Hand back what is now public, and where.
    condition: the release is out
    rounds: 1

  # A release cannot be taken back, so a failure from here on goes to the person, not to the builder.
  - id: verify
    after: publish
    instructions: Check what was really published, at its source, and not only the files here.
    back_to: verify
    rounds: 1

  - id: manager
    back_to: manager
