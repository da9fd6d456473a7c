#!/usr/bin/env bash
# Runs shellcheck on the action's scripts, and actionlint on our workflows and those that the docs give to paste.
set -euo pipefail
cd "$(dirname "$0")/.."

shellcheck action/*.sh scripts/*.sh

# In a repository of their own, the examples can use the action by its path, so that its inputs are checked too.
examples=$(mktemp -d)
trap 'rm -rf "$examples"' EXIT
mkdir -p "$examples/.git" "$examples/.github/workflows"
cp action.yml "$examples"
sed 's|OWNER/ci-triage@.*|./|' docs/bot.md docs/gate.md docs/track.md | awk -v folder="$examples/.github/workflows" '
  /^```yaml/ { file = folder "/example-" ++count ".yml"; next }
  /^```/ { file = "" }
  file { print > file }'

actionlint
# GitHub added `cache-mode` after actionlint 1.7.12.
(cd "$examples" && actionlint -ignore 'unexpected key "cache-mode"')
