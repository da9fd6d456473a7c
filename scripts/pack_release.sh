#!/usr/bin/env bash
# Packs a built binary into dist/, under the names that action/install.sh, `cargo binstall` and `gh extension` look for.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly target=$1 binary=$2

case "$target" in
  x86_64-unknown-linux-musl) platform=linux-amd64 ;;
  aarch64-unknown-linux-musl) platform=linux-arm64 ;;
  x86_64-apple-darwin) platform=darwin-amd64 ;;
  aarch64-apple-darwin) platform=darwin-arm64 ;;
  x86_64-pc-windows-msvc) platform=windows-amd64.exe ;;
  *)
    echo "$target is not a target that is released" >&2
    exit 2
    ;;
esac

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp "$binary" LICENSE-* "$stage"
mkdir -p dist
# The folder itself is private, and an archive that held it would make the one that it is unpacked in so.
(cd "$stage" && tar -czf - ./*) >"dist/ci-triage-$target.tar.gz"
cp "$binary" "dist/gh-ci-triage-$platform"
