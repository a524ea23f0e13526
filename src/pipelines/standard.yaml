description: Ordinary work, and the usual choice. One approval, Claude builds, then one cold review.
extends: quick

steps:
  - id: review
    use: feature/critique
    instructions: You are the only reviewer, so also check that the change does what was asked, and no more.
