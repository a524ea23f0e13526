description: A trivial change that needs no second reader. One approval, then Claude builds until the checks pass.

steps:
  - id: manifest
    use: feature/manifest
    worker: lead
    instructions: >
      Look at the code just enough to name the files that must change, their tests included, and the project's own
      commands that would show the change works. Keep the scope narrow, and the goal in the person's terms.

  - id: build
    use: feature/build
    worker: lead
    instructions: >
      Make the change, and add or update a test where behaviour changes. Fix what makes a check fail, never the check.
