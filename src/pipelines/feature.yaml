description: New behaviour. Research, an approved plan, failing tests, the build, and three independent reviews.

steps:
  - id: manifest
    worker: drafter
    report: manifest
    artifact: manifest.yaml
    condition: the scope is approved
    gate: Approve this scope?

  - id: preflight
    action: preflight
    artifact: preflight-report.md
    condition: the manifest fits the project

  - id: research
    worker: researcher
    artifact: research.md
    condition: the code to change is mapped

  - id: plan
    worker: planner
    report: plan
    artifact: plan.md
    instructions: >
      One agent will write failing tests from your plan, and another will then build it. Name the tests first, each with
      the behaviour that it pins, and give the exact names and signatures that both must use. Say which of the
      manifest's expected outputs each part delivers, quoting it.
    condition: the plan is approved
    gate: Approve this plan?

  - id: tests
    title: write tests
    worker: test-writer
    owns: tests
    artifact: failing-tests-report.md
    condition: a check that passed now fails
    proof: checks
    expect: fail

  - id: build
    worker: builder
    owns: manifest
    artifact: implementation-report.md
    condition: the checks pass
    proof: checks

  - id: policy
    action: policy
    artifact: policy-report.md
    condition: every policy check passes
    back_to: build

  - id: verify
    worker: verifier
    report: criteria
    artifact: verifier-report.md
    condition: every criterion is met
    back_to: build

  - id: drift
    worker: drift-detector
    needs: [policy]
    report: findings
    artifact: drift-report.md
    condition: the change matches what was approved
    back_to: build

  - id: critique
    worker: critic
    needs: [policy]
    report: findings
    artifact: critic-report.md
    condition: no blocker or critical finding
    back_to: build

  - id: promote
    title: auto-promote
    action: promote
    needs: [verify, drift, critique]
    artifact: auto-promote-report.md
    condition: every condition holds on one tree

  - id: manager
    worker: manager
    when: [not-promoted]
    report: decision
    artifact: manager-decision.md
    condition: a person accepts the work
    gate: Accept this work?
    back_to: build
