name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/cache@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
        with:
          path: |
            ~/.cargo/registry
            target
          key: check-${{ hashFiles('Cargo.lock') }}
      - run: .ci/run

  build:
    name: build (${{ matrix.os }}, ${{ matrix.rust }})
    strategy:
      fail-fast: false
      matrix:
        include:
          # The minimum that Cargo.toml states.
          - { os: ubuntu-latest, rust: "1.95" }
          - { os: macos-latest, rust: stable }
          - { os: windows-latest, rust: stable }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUST" --profile minimal && cargo "+$RUST" run --locked -- patterns test
        shell: bash
        env:
          RUST: ${{ matrix.rust }}
