name: tsk8s plan
description: Installs a release of tsk8s, plans, and keeps one comment on the pull request current
inputs:
  version:
    description: The release to install, such as v0.3.0. By default the tag by which this action is used.
  repository:
    description: The repository that has the releases. By default this action's own.
  args:
    description: The arguments of `tsk8s plan`, split at white space. The output format is set for you.
    default: --offline -f . --base git:HEAD^
  allow-remote:
    description: Whether to pass --allow-remote, so that the charts and bases which the files name are fetched.
    default: "true"
  helm-releases:
    description: Where Helm is downloaded from, if the runner lacks it.
    default: https://get.helm.sh
  kustomize-releases:
    description: Where kustomize is downloaded from, if the runner lacks it.
    default: https://github.com/kubernetes-sigs/kustomize/releases/download
  name:
    description: Tells this plan's comment from those of other plans on the same pull request.
    default: plan
  token:
    description: A token that may write to pull requests. Empty for no comment and no approvals.
    default: ${{ github.token }}
outputs:
  exit-code:
    description: The exit code of `tsk8s plan`. The step fails on 1, and not on the 2 of --detailed-exitcode.
    value: ${{ steps.plan.outputs.exit-code }}
runs:
  using: composite
  steps:
    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tsk8s-cache
        key: tsk8s-${{ runner.os }}-${{ inputs.name }}-${{ github.sha }}
        restore-keys: tsk8s-${{ runner.os }}-${{ inputs.name }}-
    - id: plan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/plan.sh"'
      env:
        PLAN_VERSION: ${{ inputs.version || github.action_ref }}
        PLAN_REPOSITORY: ${{ inputs.repository || github.action_repository }}
        PLAN_ARGS: ${{ inputs.args }}
        PLAN_ALLOW_REMOTE: ${{ inputs.allow-remote }}
        PLAN_HELM_RELEASES: ${{ inputs.helm-releases }}
        PLAN_KUSTOMIZE_RELEASES: ${{ inputs.kustomize-releases }}
        PLAN_NAME: ${{ inputs.name }}
        PLAN_TOKEN: ${{ inputs.token }}
        PLAN_PULL_REQUEST: ${{ github.event.pull_request.number }}
    # A plan that fails the gate has built as much as any other.
    - if: ${{ !cancelled() }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tsk8s-cache
        key: tsk8s-${{ runner.os }}-${{ inputs.name }}-${{ github.sha }}
