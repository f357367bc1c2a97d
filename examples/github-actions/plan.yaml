# Comments on a pull request with what merging it would open. It needs no cluster. Save it under .github/workflows/.
name: tsk8s plan
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The merge commit, and the base that is its first parent.
          fetch-depth: 2
      - name: Install tsk8s
        run: cargo install --locked --git "$SOURCE"
        env:
          SOURCE: ${{ vars.TSK8S_GIT_URL }}
      - name: Plan
        run: tsk8s plan --offline -f . --base git:HEAD^ -o markdown > "$RUNNER_TEMP/plan.md"
      - name: Comment
        if: ${{ !cancelled() }}
        run: test -s "$RUNNER_TEMP/plan.md" && gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md" --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
