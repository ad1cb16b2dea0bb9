# Keep this file in a project that agents cannot write to, and name it as the CI/CD configuration file.
proof:
  tags: [podman] # a shell runner that has git-decapod, and Podman or Docker
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == $CI_DEFAULT_BRANCH
  variables:
    DECAPOD_AGENT_ID: ci
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  script:
    # DECAPOD_PUSH_URL holds a token that may push. DECAPOD_WITNESS_KEY is a variable of the type File.
    - git remote set-url origin "$DECAPOD_PUSH_URL"
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    - git decapod sync
    - chmod 600 "$DECAPOD_WITNESS_KEY"
    - base="origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git decapod proof run "$CI_COMMIT_SHA" --base "$base" --sign "$DECAPOD_WITNESS_KEY" || failed=1
    - git decapod sync
    - test -z "${failed:-}"
    - git decapod proof check "$CI_COMMIT_SHA" --base "$base"
