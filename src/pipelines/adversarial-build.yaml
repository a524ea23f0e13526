description: One delicate step with no plan. A breaker attacks its briefing, and then what was built.

steps:
  - id: manifest
    use: quick/manifest

  - id: brief
    use: workflow/brief
    when: []
    artifact: brief.md
    instructions: There is no plan. The task is the whole request.

  - id: vet
    use: workflow/vet
    when: []
    artifact: vet.md

  - id: build
    use: feature/build

  - id: probe
    use: workflow/probe
    when: []
    artifact: probe.md
    instructions: Attack what was built.
