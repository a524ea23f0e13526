description: Answers a question about the code, with precedents and constraints. Changes nothing.

steps:
  - id: scout
    worker: researcher
    artifact: scout.md
    condition: precedents and constraints are found
