# Builds each platform's binary once, and publishes it as an archive, a wheel and a `gh` extension. See docs/install.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: build (${{ matrix.target }})
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, os: macos-latest }
          - { target: aarch64-apple-darwin, os: macos-latest }
          - { target: x86_64-pc-windows-msvc, os: windows-latest }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      # What `ci-triage init` writes after `uses`.
      CI_TRIAGE_ACTION: ${{ github.repository }}@${{ github.ref_name }}
      BINARY: target/${{ matrix.target }}/release/ci-triage${{ matrix.os == 'windows-latest' && '.exe' || '' }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        run: grep -F "version = \"${GITHUB_REF_NAME#v}\"" <(sed -n '/^version = /p' Cargo.toml)
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.13"
      - name: Install musl, so that the binary runs on any Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build the binary and its wheel
        run: |
          rustup target add "$TARGET"
          pip install maturin==1.17.0
          build=(maturin build --release --target "$TARGET" --out dist)
          # A static binary needs no C library, so one wheel serves both kinds of Linux.
          if [[ $RUNNER_OS == Linux ]]; then build+=(--compatibility manylinux_2_17 musllinux_1_2); fi
          "${build[@]}"
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep -E 'static-pie linked|statically linked'
      - name: Install the wheel and run it
        # That one is built on a machine of another architecture.
        if: matrix.target != 'x86_64-apple-darwin'
        run: |
          pip install --no-index --find-links dist ci-triage
          ci-triage fixtures/inputs/gh-run-view.log --format json | grep -F '"verdict": "fix"'
      - run: scripts/pack_release.sh "$TARGET" "$BINARY"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          merge-multiple: true
      - name: Publish the files with their checksums
        run: |
          files=(ci-triage-*.tar.gz ci_triage-*.whl gh-ci-triage-*)
          sha256sum "${files[@]}" >SHA256SUMS
          echo "$GITHUB_SHA" >COMMIT
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "${files[@]}" SHA256SUMS COMMIT
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
      - name: Publish the extension, which gh installs only from a repository named gh-…
        if: vars.EXTENSION_REPOSITORY
        run: gh release create "$GITHUB_REF_NAME" --notes "Built from $GITHUB_REPOSITORY@$GITHUB_SHA." gh-ci-triage-*
        env:
          GH_TOKEN: ${{ secrets.EXTENSION_TOKEN }}
          GH_REPO: ${{ vars.EXTENSION_REPOSITORY }}

  pypi:
    needs: publish
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          merge-multiple: true
      - run: mkdir dist && mv ci_triage-*.whl dist
      - uses: pypa/gh-action-pypi-publish@ed0c53931b1dc9bd32cbe73a98c7f6766f8a527e # v1.13.0
