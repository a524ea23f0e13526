description: One step with no plan. It is briefed, vetted and built, then reviewed twice.
extends: adversarial-build
without: [probe]

steps:
  - id: verify
    use: feature/verify
    title: right thing?

  - id: critique
    use: feature/critique
    title: built right?
    needs: [build]
