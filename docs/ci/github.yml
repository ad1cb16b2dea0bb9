# .github/workflows/decapod.yml. Make the job `proof` a required check.
name: decapod
on:
  # The trunk's copy of this file runs, so a branch cannot rewrite its own judge.
  pull_request_target:
    branches: [main]
  merge_group:
permissions:
  contents: write # to push refs/decapod/*
jobs:
  proof:
    runs-on: ubuntu-latest
    environment: witness
    env:
      DECAPOD_AGENT_ID: ci
      COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
      BASE: ${{ github.event.merge_group.base_sha || github.sha }}
    steps:
      # The branch is never checked out here. Its code runs only in the gates' containers.
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0
      - name: Install
        env:
          SOURCE: ${{ vars.DECAPOD_SOURCE }}
        run: pipx install "$SOURCE"
      - name: Fetch the commit, the tasks and the approvals
        run: |
          git fetch --quiet origin "$COMMIT"
          git decapod sync
      - name: Run the gates and sign
        env:
          KEY: ${{ secrets.DECAPOD_WITNESS_KEY }}
        run: |
          umask 077
          printf '%s\n' "$KEY" > "$RUNNER_TEMP/witness"
          unset KEY
          status=0
          git decapod proof run "$COMMIT" --base "$BASE" --sign "$RUNNER_TEMP/witness" || status=$?
          rm "$RUNNER_TEMP/witness"
          git decapod sync
          exit "$status"
      - name: Check
        run: git decapod proof check "$COMMIT" --base "$BASE"
