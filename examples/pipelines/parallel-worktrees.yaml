# perclst run parallel-worktrees.yaml
tasks:
  - type: parallel
    worktree: true
    tasks:
      - type: agent
        name: docs
        task: Bring README.md up to date with the code.
        allowed_tools: [Edit(./**)]
      - type: agent
        name: tests
        task: Add tests for the code that has none.
        allowed_tools: [Edit(./**)]
  - type: script
    command: git status --short
