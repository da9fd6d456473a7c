#!/usr/bin/env bash
# Puts ci-triage in $RUNNER_TEMP/ci-triage/bin: `download` takes a release if there is one, and `build` compiles it.
set -euo pipefail

readonly home="$RUNNER_TEMP/ci-triage"

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

fetch() {
  curl --fail --silent --location --retry 2 --connect-timeout 10 --max-time 120 "$1"
}

target() {
  case "$RUNNER_OS-$RUNNER_ARCH" in
    Linux-X64) echo x86_64-unknown-linux-musl ;;
    Linux-ARM64) echo aarch64-unknown-linux-musl ;;
    macOS-X64) echo x86_64-apple-darwin ;;
    macOS-ARM64) echo aarch64-apple-darwin ;;
    Windows-X64) echo x86_64-pc-windows-msvc ;;
    *) echo "$RUNNER_OS-$RUNNER_ARCH" ;;
  esac
}

source_digest() {
  find Cargo.toml Cargo.lock build.rs src patterns -type f | LC_ALL=C sort | tr '\n' '\0' | xargs -0 cat | sha256
}

# A branch, or a commit after the release, has the release's version number but not its code.
is_release() {
  [[ -n $ACTION_REPOSITORY ]] && [[ $ACTION_REF == v[0-9]* || $ACTION_REF == "$(fetch "$1/COMMIT" || echo -)" ]]
}

is_gzip() {
  [[ $(od -A n -t x1 -N 2 "$1" | tr -d ' ') == 1f8b ]]
}

manifest() {
  sed -n "s/^$1 = \"\(.*\)\".*/\1/p" "$GITHUB_ACTION_PATH/Cargo.toml" | head -n 1
}

# An action that an Enterprise Server takes from github.com still sees the enterprise's address.
repositories() {
  echo "$GITHUB_SERVER_URL/$ACTION_REPOSITORY"
  if [[ ${PUBLIC_SERVER_URL:-$GITHUB_SERVER_URL} != "$GITHUB_SERVER_URL" ]]; then
    manifest repository | grep . || echo "$PUBLIC_SERVER_URL/$ACTION_REPOSITORY"
  fi
}

download() {
  local version repository release='' archive expected
  version=$(manifest version)
  archive="ci-triage-$(target).tar.gz"
  echo "version=$version" >>"$GITHUB_OUTPUT"
  echo "build-key=$(target)-${ImageOS:-own}-$(source_digest)" >>"$GITHUB_OUTPUT"

  mkdir -p "$home/bin"
  cd "$home"
  for repository in $(repositories); do
    release="$repository/releases/download/v$version"
    # A private Enterprise Server answers a download with its sign-in page, as a success.
    if is_release "$release" && fetch "$release/$archive" >"$archive" && is_gzip "$archive"; then break; fi
    release=''
  done
  if [[ -z $release ]]; then
    echo "This version has no release binary for $(target), so it is built from source."
    return
  fi
  expected=$(fetch "$release/SHA256SUMS" | awk -v name="$archive" '$2 == name { print $1 }') || true
  if [[ $(sha256 <"$archive") != "$expected" ]]; then
    echo "::error::$archive does not match the release's SHA256SUMS, so it was not run."
    exit 1
  fi
  tar -xzf "$archive" -C bin
  echo "found=true" >>"$GITHUB_OUTPUT"
}

build() {
  if ! command -v cargo >/dev/null; then
    echo "::error::Building ci-triage needs Rust. Install it in an earlier step, or use a released version."
    exit 1
  fi
  cargo install --locked --no-track --force --path . --root "$home" --target-dir "$home/target"
}

# In the workspace, a pull request's own toolchain file or cargo config would be obeyed.
cd "$GITHUB_ACTION_PATH"
case "$1" in
  download) download ;;
  build) build ;;
  *) exit 2 ;;
esac
