- id: decapod-commit
  name: git decapod (workspace, secrets, decisions)
  entry: git-decapod hook pre-commit
  language: python
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  pass_filenames: false
- id: decapod-push
  name: git decapod (proof)
  entry: git-decapod hook framework-pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
