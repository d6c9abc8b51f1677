# Runs a repository's scenarios/ folder in four shards, then merges the results.
# Save it as .gitlab-ci.yml, and set the CI/CD variable TARBALL_URL to where you
# keep the tarball that `make dist` built.
stages: [run, report]

default:
  image: buildpack-deps:bookworm-curl
  before_script:
    - mkdir .runner
    - curl --fail --silent --show-error --location "$TARBALL_URL" | tar -xz --strip-components=1 -C .runner

scenarios:
  stage: run
  parallel: 4
  script:
    # On a machine with a GPU, add --require ucx-cuda.
    - .runner/bin/runner run scenarios --fail-on-skip --shard auto --json shard-%s.json
  artifacts:
    when: always
    paths: [shard-*.json, runner-out/]

report:
  stage: report
  when: always
  script:
    # This fails on a failed case or a missing shard.
    - .runner/bin/runner report shard-*.json --json results.json --junit junit.xml --html report.html
  artifacts:
    when: always
    paths: [results.json, report.html]
    reports:
      junit: junit.xml
