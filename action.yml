name: ci-triage
description: Says why a run is red, keeps one comment on its pull request, and re-runs true flakes
branding:
  icon: activity
  color: orange

inputs:
  comment:
    description: Keep one comment on the run's pull request. Needs `pull-requests` write permission
    default: "true"
  retry:
    description: Re-run the failed jobs when every cause is temporary. Needs `actions` write permission
    default: "false"
  wait:
    description: Follow a re-run to its end, then report and comment again. With the default token, nothing else will
    default: "true"
  wait-minutes:
    description: The longest wait for re-runs. Keep it well under the job's `timeout-minutes`, so that a comment is left
    default: "60"
  config:
    description: The config file's path on the default branch, or for the gate on the base. By default `.github/ci-triage.toml`, if it exists
    default: ""
  digest:
    description: A branch or tag. Writes its release digest instead of triaging a run
    default: ""
  gate:
    description: As a workflow's last job, fail unless every other job passed or failed only for a proven flaky test
    default: "false"
  allow:
    description: Set it to `base`, and the gate also lets through the failures that the base branch has
    default: ""
  track:
    description: A branch. Keeps one issue for each cause that stands there, and for each flaky test. Needs `issues` write permission
    default: ""
  dry-run:
    description: With `track`, show what would be written and change no issue
    default: "false"
  token:
    description: The token for GitHub's API
    default: ${{ github.token }}

outputs:
  verdict:
    description: fix, investigate, retry, ignore, incomplete or pass; for a digest, go, no-go or incomplete; for the gate, pass or block
    value: ${{ steps.triage.outputs.verdict }}
  let-through:
    description: How many problems the gate let through
    value: ${{ steps.triage.outputs.let-through }}
  opened:
    description: How many issues `track` opened or reopened
    value: ${{ steps.triage.outputs.opened }}
  closed:
    description: How many issues `track` closed
    value: ${{ steps.triage.outputs.closed }}
  json:
    description: The report as one line of JSON; empty if it is too large for an environment variable
    value: ${{ steps.triage.outputs.json }}
  json-file:
    description: The path of a file that holds the report as JSON
    value: ${{ steps.triage.outputs.json-file }}

# Values reach the scripts through `env` only, so that none is ever read as shell code.
runs:
  using: composite
  steps:
    - name: Download the release binary
      id: release
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" download
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        PUBLIC_SERVER_URL: https://github.com

    - name: Restore an earlier build
      id: built
      if: steps.release.outputs.found != 'true'
      uses: actions/cache/restore@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/ci-triage/bin
        key: ci-triage-build-${{ steps.release.outputs.build-key }}

    - name: Build from source
      id: build
      if: steps.release.outputs.found != 'true' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" build

    - name: Save the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/ci-triage/bin
        key: ci-triage-build-${{ steps.release.outputs.build-key }}

    - name: Restore history
      id: history
      if: contains(fromJSON('["workflow_run", "check_run", "status"]'), github.event_name) || inputs.digest != '' || inputs.track != ''
      uses: actions/cache/restore@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/ci-triage/history
        key: ci-triage-history-${{ steps.release.outputs.version }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ci-triage-history-${{ steps.release.outputs.version }}-

    - name: Triage
      id: triage
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        GH_TOKEN: ${{ inputs.token }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_RETRY: ${{ inputs.retry }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_WAIT_MINUTES: ${{ inputs.wait-minutes }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_DIGEST: ${{ inputs.digest }}
        INPUT_TRACK: ${{ inputs.track }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_JOB_ID: ${{ job.check_run_id }}

    - name: Save history
      if: ${{ !cancelled() && steps.history.outcome == 'success' && steps.triage.outputs.verdict != 'pass' }}
      uses: actions/cache/save@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/ci-triage/history
        key: ${{ steps.history.outputs.cache-primary-key }}
