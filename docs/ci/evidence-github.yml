# .github/workflows/evidence.yml. It needs no secret, and nothing set up in the repository.
name: evidence
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
permissions:
  contents: read
jobs:
  evidence:
    # Only people with triage rights can set a label.
    if: ${{ !contains(github.event.pull_request.labels.*.name, 'no-test-needed') }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      # Set up your language and test runner here, as in your test job.
      - name: Install
        env:
          SOURCE: ${{ vars.DECAPOD_SOURCE }}
        run: pipx install "$SOURCE"
      - name: Grade
        env:
          BASE: ${{ github.base_ref }}
        run: git decapod proof evidence --base "origin/$BASE" --hunks
