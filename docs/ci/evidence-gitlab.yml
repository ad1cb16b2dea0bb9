# For .gitlab-ci.yml. It needs no secret, and nothing set up in the repository.
evidence:
  image: python:3.12 # or any image with Python 3.11+, git and what your tests need
  rules:
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)no-test-needed(,|$)/
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    # Install your test runner here too, as in your test job.
    - python -m pip install "$DECAPOD_SOURCE"
  script:
    - git decapod proof evidence --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --hunks
