# perclst run implement-and-review.yaml --var goal='Add a --json flag'
tasks:
  - type: agent
    name: implementer
    task: ${{ vars.goal }}
    allowed_tools: [Edit(./**)]
  - type: agent
    name: reviewer
    task: |
      Review the uncommitted changes for bugs and missing tests. Their author says:
      ${{ tasks.implementer.output }}
    disallowed_tools: [Write, Edit]
    rejected: {to: implementer, max_retries: 3}
