# Comments on a pull request with what merging it would do. Save it under .github/workflows/.
name: tsk8s plan
on:
  pull_request:
    paths: ["manifests/**"]
permissions:
  contents: read
  pull-requests: write
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - name: Install tsk8s
        run: cargo install --locked --git "$SOURCE"
        env:
          SOURCE: ${{ vars.TSK8S_GIT_URL }}
      - name: Plan
        run: |
          printenv CLUSTER > "$RUNNER_TEMP/kubeconfig"
          tsk8s plan --kubeconfig "$RUNNER_TEMP/kubeconfig" -f manifests --base base/manifests -o markdown > plan.md
        env:
          # For the ServiceAccount tsk8s-ci, which can neither write nor read Secrets.
          CLUSTER: ${{ secrets.TSK8S_CI_KUBECONFIG }}
      - name: Comment
        if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        run: gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
