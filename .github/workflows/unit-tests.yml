name: Unit tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
            packages: --workspace
          - os: windows-2025
            packages: --package misfire --package misfire-protocol
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/cache
        with:
          purpose: unit
      - run: xargs cargo test --locked <<<"$PACKAGES"
        shell: bash
        env:
          PACKAGES: ${{ matrix.packages }}

  summary:
    name: Unit tests Summary
    needs: test
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - run: test "$RESULT" = success
        env:
          RESULT: ${{ needs.test.result }}
