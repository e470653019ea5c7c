# Runs each tasks/*.md as a job of its own. Copy it to .github/workflows/, with job.sh as ci/job.sh.
# The variable PERCLST_REPOSITORY is where to clone perclst from.
# --trust lets this repository's Claude settings run. For code from others, such as a pull request, use --no-project-settings.
name: agents
on: workflow_dispatch
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      tasks: ${{ steps.list.outputs.tasks }}
    steps:
      - uses: actions/checkout@v5
      - id: list
        run: echo "tasks=$(basename -s .md tasks/*.md | jq -Rcn '[inputs]')" >>"$GITHUB_OUTPUT"
  task:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(needs.plan.outputs.tasks) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install
        env:
          SOURCE: ${{ vars.PERCLST_REPOSITORY }}
        run: |
          npm install -g @anthropic-ai/claude-code
          git clone --depth 1 "$SOURCE" "$RUNNER_TEMP/perclst"
          go -C "$RUNNER_TEMP/perclst" install ./cmd/...
      - name: Run
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ matrix.task }}
        run: |
          sh ci/job.sh . "tasks/$TASK.md" result.tar --trust --allowed-tools 'Edit(./**)' --max-cost 5 --timeout 1h
          tar -xOf result.tar ./result.json | jq -e '.status == "completed"'
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.task }}
          path: result.tar
