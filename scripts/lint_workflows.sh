#!/usr/bin/env bash
# Lints the action, our workflows, and those that `init` writes or the docs give to paste. Usage: lint_workflows.sh BINARY
set -euo pipefail
binary=$(realpath "$1")
cd "$(dirname "$0")/.."

shellcheck action/*.sh scripts/*.sh

# In a repository of their own, the examples can use the action by its path, so that its inputs are checked too.
examples=$(mktemp -d)
trap 'rm -rf "$examples"' EXIT
mkdir -p "$examples/.git" "$examples/.github/workflows"
cp action.yml "$examples"
cat docs/*.md | awk -v folder="$examples/.github/workflows" '
  /^```yaml/ { file = folder "/example-" ++count ".yml"; next }
  /^```/ { file = "" }
  file { print > file }'
(cd "$examples" && "$binary" init --action OWNER/ci-triage@main --retry --digest --track >/dev/null)
sed -i 's|OWNER/ci-triage@.*|./|' "$examples"/.github/workflows/*

actionlint
zizmor --offline --quiet action.yml .github/workflows
(cd "$examples" && actionlint)
