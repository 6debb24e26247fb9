name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      # The minimum version. The derive's errors are pinned to its wording too.
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # With it the tests install their server from conda-forge, which also has kube-controller-manager.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # target/ holds that server too.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            target
          key: ${{ runner.os }}-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('Cargo.lock', 'benches/Cargo.lock', '.ci/run', '.cargo/config.toml', 'testbed/src/assets.rs') }}
      - run: .ci/run
