# Comments on a pull request with what merging it would open. It needs no cluster. Save it under .github/workflows/.
name: tsk8s plan
on: pull_request
permissions:
  contents: read
  pull-requests: write
# Only the latest push writes the comment.
concurrency:
  group: tsk8s-plan-${{ github.ref }}
  cancel-in-progress: true
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The merge commit, and the base that is its first parent.
          fetch-depth: 2
      # OWNER is the account that has the tsk8s repository.
      - uses: OWNER/tsk8s/.github/actions/plan@v0.3.0
        with:
          args: --offline -f . --base git:HEAD^
