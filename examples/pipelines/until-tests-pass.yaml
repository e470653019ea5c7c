# perclst run until-tests-pass.yaml --var goal='Add a --json flag' --var test='make test'
tasks:
  - type: agent
    name: implementer
    task: ${{ vars.goal }}
    allowed_tools: [Edit(./**)]
  - type: script
    name: tests
    command: sh -c "$PERCLST_VAR_test"
    timeout: 10m
    rejected: {to: implementer, max_retries: 5}
