# .gitea/workflows/evidence.yml. It needs no secret, and nothing set up in the repository.
name: evidence
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
jobs:
  evidence:
    if: ${{ !contains(github.event.pull_request.labels.*.name, 'no-test-needed') }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Set up your language and test runner here, as in your test job.
      - name: Install
        env:
          SOURCE: ${{ vars.DECAPOD_SOURCE }}
        run: python -m pip install "$SOURCE"
      - name: Grade
        env:
          BASE: ${{ github.base_ref }}
        run: git decapod proof evidence --base "origin/$BASE" --hunks
