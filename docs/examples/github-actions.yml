# Runs a repository's scenarios/ folder in four shards, then merges the results.
# Save it as .github/workflows/scenarios.yml, and set the repository variable
# TARBALL_URL to where you keep the tarball that `make dist` built.
name: scenarios

on: [push, pull_request]

env:
  TARBALL_URL: ${{ vars.TARBALL_URL }}

jobs:
  run:
    # On a machine with a GPU, add --require ucx-cuda below.
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - &unpack
        name: Unpack the runner
        shell: bash
        run: |
          mkdir .runner
          curl --fail --silent --show-error --location "$TARBALL_URL" | tar -xz --strip-components=1 -C .runner
      - name: Run this shard
        run: >
          .runner/bin/runner run scenarios --fail-on-skip
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --json shard-%s.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shard-*.json
            runner-out/

  report:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - *unpack
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge, and fail on a failed case or a missing shard
        run: .runner/bin/runner report shard-*.json --json results.json --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            results.json
            report.html
