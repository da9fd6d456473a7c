#!/usr/bin/env bash
# Starts the one process that does the action's work. It reads the inputs from the environment.
set -euo pipefail

readonly home="$RUNNER_TEMP/ci-triage"
mkdir -p "$home/history"
work=$(mktemp -d "$home/step.XXXXXX")

# An input that is set from an unset variable is empty, and then has its default.
for input in "${!INPUT_@}"; do
  [[ -n ${!input} ]] || unset "$input"
done

# In the workspace, a pull request's own config would be read.
cd "$work"
code=0
"$home/bin/ci-triage" action --repo "$GITHUB_REPOSITORY" --db "$home/history/history.db" --json-file "$work/report.json" || code=$?
case $code in
  0) exit 0 ;;
  1) echo "::error::The gate is closed. This job's summary says why." ;;
  *) echo "::error::ci-triage failed. The end of this step's log says why." ;;
esac
exit 1
