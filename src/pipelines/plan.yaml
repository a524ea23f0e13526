description: Only a plan. Scouts, settles the open decisions, and has a breaker attack the plan. Builds nothing.

steps:
  - id: scout
    use: scout/scout
    instructions: >
      If the task is small and clear (one reading, an obvious approach, a few files, little risk), say why in
      "smallTask". The stages that it does not need are then skipped.

  - id: spec
    title: open decisions
    worker: designer
    when: [not-small]
    report: refinement
    artifact: SPEC.md
    instructions: >
      Write the spec. State the goal as an outcome, who it is for, why they need it and how we will know that it is
      done. Then the constraints, non-goals and assumptions, and each decision with the runner-up and why it lost.
    condition: no decision is open

  # It has no gate of its own: the person approves it together with the plan.
  - id: manifest
    use: feature/manifest
    title: goal contract
    instructions: >
      Take the goal and scope from what was settled before you. If the person sent this back with a note that is only
      about the plan, hand the same manifest in again: the planner gets the note too.
    condition: the scope is drafted
    gate: false

  - id: plan
    worker: planner
    report: plan
    artifact: plan.md
    instructions: >
      Give each step its goal, the change, a before and after example, its files, and the command that proves it. Each
      step becomes one commit, so it must leave the project working.
    condition: each step has its files and a proof

  - id: plan-review
    title: attack plan
    worker: plan-breaker
    when: [not-small]
    report: findings
    artifact: plan-review.md
    condition: the plan has no serious hole
    back_to: plan

  - id: approve
    worker: steplamp
    condition: the scope and the plan are approved
    gate: Approve this scope and plan?
    back_to: manifest
