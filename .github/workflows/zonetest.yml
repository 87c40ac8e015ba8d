# SPDX-License-Identifier: GPL-2.0-or-later
# The suite on each kernel, in shards, and the tests of zonetest itself.
name: zonetest

on:
  push:
    branches: [main]
  pull_request:
  # A series follows its newest release in Debian, which changes without a commit here.
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  cases:
    name: cases on ${{ matrix.kernel }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    # The guest kernels come from the Debian mirror that apt is set up for.
    container: debian:12
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        kernel: ["6.1", "6.12", latest]
        shard: [1/2, 2/2]
    env:
      KERNEL: ${{ matrix.kernel }}
      SHARD: ${{ matrix.shard }}
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make setup all
      - run: build/zonetest run --kernel "$KERNEL" --shard "$SHARD"
      - name: Keep the traces and the results
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.kernel }}-${{ strategy.job-index }}
          path: results

  self-test:
    name: tests and linters
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make setup check PARTS='boot lint guest-6.12 guest-latest guest-6.1 sanitized host unit'
      - name: Keep the logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: self-test-logs
          path: build/check
