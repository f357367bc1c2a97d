# Runs the linters and every test.
name: checks
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true
jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component rustfmt,clippy
          rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/tsk8s-tests
            ~/.cargo/registry
          key: checks-${{ hashFiles('.ci/run', 'Cargo.lock', 'tests/it/harness/tools.rs') }}
      - name: Allow user namespaces, in which the tests that use the network run
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
