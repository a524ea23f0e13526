description: A change that one command makes, such as a generator or a codemod. steplamp runs it, and no builder is paid.

steps:
  - id: manifest
    use: plan/manifest
    title: manifest
    worker: lead
    instructions: Allow the files that the generator writes, and name the project's checks that cover them.

  - id: plan
    title: name the generator
    report: plan
    artifact: plan.md
    instructions: >
      Hand in one task of the tier codegen for each command to run, with the command as its generator and the files
      that it writes. If the change also needs editing by hand, report BLOCKED: another pipeline fits better.
    condition: the generator is named

  - id: approve
    use: plan/approve

  - id: integrate
    use: workflow/integrate
    commit: false

task_steps:
  - id: generate
    use: team/generate

  # So that a task which the plan did not mark as codegen is built, and not dropped.
  - id: build
    use: team/build
