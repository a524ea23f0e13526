description: Builds a plan that already exists. Name its file or its run, or describe it, in the request.
extends: workflow
without: [scout, spec, plan-review]

steps:
  - id: manifest
    instructions: >
      The request names or describes a plan. An earlier run keeps its plan.md, SPEC.md and manifest.yaml in its folder
      under .steplamp/runs. Take the goal and scope from that plan. If you cannot find it, report NEEDS_CONTEXT.

  - id: plan
    title: plan to tasks
    instructions: >
      The request names or describes a plan; an earlier run keeps its plan.md under .steplamp/runs. Turn that plan into
      tasks, one commit each, and keep its decisions. Check it against today's code, leave out what is done, and say
      where you had to depart from it. The tier is codegen when one deterministic command makes the whole change,
      inline for a few obvious lines, and otherwise full.
