#!/usr/bin/env bash
# The steps of action.yaml, which says what the PLAN_ variables are.
set -euo pipefail

helm_version=v4.2.0
kustomize_version=v5.8.1

fail() {
    echo "::error::$1"
    exit 1
}

[[ $PLAN_VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+[-.a-z0-9]*$ ]] || fail "set the input version to a release, such as v0.3.0"
[[ $PLAN_REPOSITORY =~ ^[-_.A-Za-z0-9]+/[-_.A-Za-z0-9]+$ ]] || fail "set the input repository to OWNER/NAME"
[[ $PLAN_NAME =~ ^[-_./A-Za-z0-9]+$ ]] || fail "the input name may hold letters, digits and - _ . /"
work=$(mktemp -d "$RUNNER_TEMP/tsk8s.XXXXXX")
marker="<!-- tsk8s:$PLAN_NAME -->"
# Builders that the plan starts, such as kustomize, have no use for it.
token=$PLAN_TOKEN
unset PLAN_TOKEN

# Takes the URL of a folder, an archive in it, the file there that has its checksum, and the program's path in it.
install_program() {
    local file digest=(shasum -a 256)
    for file in "$2" "$3"; do
        curl --fail --silent --show-error --location --retry 3 --output "$work/$file" "$1/$file" ||
            fail "$1 has no $file"
    done
    if command -v sha256sum >/dev/null; then digest=(sha256sum); fi
    grep -qxF "$(cd "$work" && "${digest[@]}" "$2")" "$work/$3" || fail "$2 fails its checksum"
    tar -xzOf "$work/$2" "$4" >"$work/bin/${4##*/}"
    chmod +x "$work/bin/${4##*/}"
}

install_programs() {
    local system target machine archive
    case "$(uname -s)" in
        Linux) system=linux target=unknown-linux-musl ;;
        Darwin) system=darwin target=apple-darwin ;;
        *) fail "tsk8s has releases for Linux and macOS only" ;;
    esac
    mkdir "$work/bin"
    install_program "$GITHUB_SERVER_URL/$PLAN_REPOSITORY/releases/download/$PLAN_VERSION" \
        "tsk8s-$(uname -m | sed s/arm64/aarch64/)-$target.tar.gz" SHA256SUMS tsk8s
    machine=$(uname -m | sed -e s/x86_64/amd64/ -e s/aarch64/arm64/)
    if ! command -v helm >/dev/null; then
        archive="helm-$helm_version-$system-$machine.tar.gz"
        install_program "$PLAN_HELM_RELEASES" "$archive" "$archive.sha256sum" "$system-$machine/helm"
    fi
    if ! command -v kustomize >/dev/null; then
        install_program "$PLAN_KUSTOMIZE_RELEASES/kustomize%2F$kustomize_version" \
            "kustomize_${kustomize_version}_${system}_$machine.tar.gz" checksums.txt kustomize
    fi
    echo "$work/bin" >>"$GITHUB_PATH"
}

# Takes a method, a path under the repository, and more arguments of curl. The token is on no command line.
api() {
    curl --fail --silent --show-error --request "$1" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$2" "${@:3}" \
        --header @<(printf 'Authorization: Bearer %s\nContent-Type: application/json\n' "$token")
}

# Prints each of the pull request's comments, as JSON on one line.
all_comments() {
    local page=1 comments
    while :; do
        comments=$(api GET "issues/$PLAN_PULL_REQUEST/comments?per_page=100&page=$page") || return
        jq --compact-output '.[]' <<<"$comments"
        [ "$(jq length <<<"$comments")" -eq 100 ] || return 0
        page=$((page + 1))
    done
}

# Anybody can write the marker, so only a comment by the token's own kind of author is taken for ours.
find_comment() {
    local author comments
    author=$(curl --fail --silent "$GITHUB_API_URL/user" --header @<(printf 'Authorization: Bearer %s\n' "$token") |
        jq --raw-output '.login // ""') || author=
    comments=$(all_comments) || return
    jq --slurp --arg marker "$marker" --arg author "$author" '
        map(select((.body // "" | startswith($marker))
            and if $author == "" then .user.type == "Bot" else .user.login == $author end))
        | .[0].id // empty' <<<"$comments"
}

# Prints each digest that a person with write access has approved. A bot's comment does not count, since a pull
# request's own workflow can write as one. Nor does a comment that was edited, since such a bot can edit anyone's.
approvals() {
    local login digest permission
    all_comments | jq --raw-output '
        select(.user.type == "User" and .created_at == .updated_at and (.user.login // "" | test("^[-_A-Za-z0-9]+$")))
        | .user.login + " " + (.body // "" | capture("^\\s*/tsk8s approve (?<digest>[0-9a-f]{32})(\\s|$)").digest)' |
        while read -r login digest; do
            permission=$(api GET "collaborators/$login/permission" </dev/null | jq --raw-output .permission) || continue
            if [ "$permission" = admin ] || [ "$permission" = write ]; then echo "$digest"; fi
        done
}

comment() {
    local id
    id=$(find_comment) || return
    jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$work/plan.md" >"$work/body.json"
    if [ -n "$id" ]; then
        api PATCH "issues/comments/$id" --data-binary "@$work/body.json"
    else
        api POST "issues/$PLAN_PULL_REQUEST/comments" --data-binary "@$work/body.json"
    fi
}

install_programs
read -r -d '' -a arguments <<<"$PLAN_ARGS" || true
if [ "$PLAN_ALLOW_REMOTE" = true ] && [[ " ${arguments[*]-} " != *" --allow-remote "* ]]; then
    arguments+=(--allow-remote)
fi
[[ " ${arguments[*]-}" != *" --approved"* ]] || fail "the input args may not hold --approved; approve with a comment"
if [ -n "$PLAN_PULL_REQUEST" ] && [ -n "$token" ]; then
    for digest in $(approvals 2>/dev/null); do
        arguments+=(--approved "$digest")
    done
fi
mkdir -p "$RUNNER_TEMP/tsk8s-cache"
code=0
PATH="$work/bin:$PATH" XDG_CACHE_HOME="$RUNNER_TEMP/tsk8s-cache" \
    tsk8s plan -o markdown ${arguments[@]+"${arguments[@]}"} >"$work/plan.md" || code=$?
# An earlier comment must not go on showing a plan that no longer holds.
[ -s "$work/plan.md" ] || echo "tsk8s could not plan this change. The job's log says why." >"$work/plan.md"
# shellcheck disable=SC2016 # the backticks are Markdown's
refused=$(sed -n 's/^The gate refuses this\..* `\([0-9a-f]*\)`\.$/\1/p' "$work/plan.md")
if [ -n "$refused" ]; then
    printf '\n%s\n' "Someone with write access can comment \`/tsk8s approve $refused\` and run this job again." >>"$work/plan.md"
fi
cat "$work/plan.md" >>"$GITHUB_STEP_SUMMARY"
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
if [ -n "$PLAN_PULL_REQUEST" ] && [ -n "$token" ] && ! comment >/dev/null; then
    echo "::warning::no comment was written, and the plan is in the job's summary; the token needs pull-requests: write, which a fork's does not get"
fi
[ "$code" -eq 2 ] || exit "$code"
