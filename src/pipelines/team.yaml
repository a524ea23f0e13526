description: Large work that splits across files or packages. Requirements first, then builders side by side.

steps:
  - id: request
    action: save-request
    artifact: prompt.md
    condition: the request is saved as typed

  - id: clarify
    worker: designer
    report: refinement
    artifact: clarify.md
    instructions: >
      Settle what problem is being solved, for whom, and what is out of scope. Leave the how for later. If the task is
      small and clear (one reading, an obvious approach, a few files, little risk), say why in "smallTask". The stages
      that it does not need are then skipped, so give its acceptance criteria here.
    condition: the request has one reading

  - id: explore
    worker: designer
    when: [not-small]
    report: choice
    artifact: explore.md
    instructions: >
      Set out two or three approaches that really differ, each with its cost and risk in this codebase. Recommend one.
    condition: an approach is chosen

  - id: requirements
    worker: designer
    when: [not-small]
    artifact: requirements.md
    instructions: >
      Write the problem, the requirements, the approach that the person chose, the constraints, the decisions made and
      the questions still open. Number the acceptance criteria AC-1, AC-2 and so on, each as Given, When, Then.
    condition: each requirement can be tested

  - id: research
    use: feature/research
    when: [not-small]

  - id: refine
    worker: designer
    when: [not-small]
    report: refinement
    artifact: refined-requirements.md
    instructions: >
      Hold each requirement and open question against the research: what exists already, what conflicts, what was
      missed. Hand back the whole of the requirements as they now stand, keeping the criteria's numbers.
    condition: no question is open

  - id: manifest
    use: plan/manifest
    title: manifest

  - id: plan
    use: plan/plan
    title: design and tasks
    instructions: >
      Give the design first, with every interface that two tasks share written out. Then split it into tasks for
      builders who work at the same time and cannot talk to each other. Each task includes its own tests, and cites the
      acceptance criteria that it serves. Ask for a security audit if the work touches authentication, secrets,
      payments or untrusted input. Name the Codex verifier only if the person asked for it. Give a task the tier codegen
      when one deterministic command makes its whole change.

  - id: plan-review
    use: plan/plan-review
    title: review plan

  - id: approve
    use: plan/approve

  - id: integrate
    use: workflow/integrate
    commit: false

  - id: security
    title: security audit
    worker: security-auditor
    when: [security-audit]
    report: findings
    artifact: security-audit.md
    condition: no blocker or critical finding
    back_to: integrate

  - id: finish
    use: feature/build
    worker: finisher
    when: [not-small]
    artifact: cleanup-report.md

  - id: policy
    use: feature/policy
    back_to: finish

  - id: verify
    use: feature/verify
    instructions: The criteria are the acceptance criteria as they were last written, and the manifest's own.
    back_to: integrate

task_steps:
  - id: build
    use: workflow/build
    when: [not-codegen]

  - id: generate
    use: workflow/generate
    condition: the generator succeeds, and the task's proof passes
    proof: task

  - id: spec-review
    title: spec review
    worker: verifier
    when: [claude-verifier, not-codegen, not-small]
    report: criteria
    artifact: spec-review-{task}.md
    instructions: &one-task Review this task and its own files only. Other tasks may be half built.
    condition: the task's criteria are met
    back_to: build

  - id: codex-review
    title: spec review (Codex)
    action: codex
    when: [codex-verifier]
    report: criteria
    artifact: spec-review-{task}.md
    condition: the task's criteria are met
    back_to: build

  - id: quality-review
    title: quality review
    worker: critic
    when: [not-codegen]
    report: findings
    artifact: review-{task}.md
    instructions: *one-task
    condition: no blocker or critical finding
    back_to: build
