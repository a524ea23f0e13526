description: Delicate work in several commits. Each step is briefed, vetted, built, attacked and committed.
extends: plan

steps:
  - id: plan
    instructions: >
      Split the work into tasks that each make one commit and leave the project working. Give each a goal, the change,
      and a before and after example. Choose its tier: codegen when one deterministic command makes the whole change,
      inline for a few obvious lines, and otherwise full. Split a task that has more than six parts.

  - id: integrate
    use: feature/build
    instructions: >
      The plan's tasks are built. Fix only what fails where they meet, or what a review sent back. If there is nothing
      to fix, change nothing and say so.
    proof_first: true
    commit: true

  - id: policy
    use: feature/policy
    back_to: integrate

  - id: verify
    use: feature/verify
    title: right thing?
    back_to: integrate

  - id: critique
    use: feature/critique
    title: built right?
    needs: [policy]
    back_to: integrate

task_steps:
  - id: brief
    worker: briefer
    when: [full, not-small]
    artifact: brief-{task}.md
    condition: a builder could work from it alone

  - id: vet
    worker: breaker
    when: [full, not-small]
    report: findings
    artifact: vet-{task}.md
    instructions: Attack the task's briefing. Nothing is built yet.
    condition: the briefing has no serious hole
    back_to: brief

  - id: build
    worker: builder
    when: [full]
    owns: manifest
    artifact: build-{task}.md
    condition: the task's proof passes
    proof: task

  - id: inline
    worker: lead
    when: [inline]
    owns: manifest
    condition: the task's proof passes
    proof: task

  - id: generate
    action: generate
    when: [codegen]
    owns: manifest
    condition: the generator succeeds

  - id: probe
    worker: breaker
    when: [full, not-small]
    report: findings
    artifact: probe-{task}.md
    instructions: Attack what was built for this task.
    condition: the result has no serious hole
    back_to: build

  - id: commit
    worker: steplamp
    condition: the task's proof passes, and it is committed
    proof: task
    commit: true
    back_to: build
