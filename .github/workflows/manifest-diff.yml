name: Manifest Diff

on:
  pull_request:
  workflow_dispatch:
    inputs:
      base:
        description: The earlier commit, tag or branch (as origin/NAME)
        required: true
      head:
        description: The later one
        default: HEAD

permissions:
  contents: read

jobs:
  diff:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/cache
        with:
          purpose: xtask
      - run: cargo xtask diff --base="$BASE" --head="$HEAD" --out target/diff
        env:
          BASE: ${{ inputs.base || github.event.pull_request.base.sha }}
          HEAD: ${{ inputs.head || 'HEAD' }}
      - uses: actions/upload-artifact@v7
        with:
          name: manifest-diff
          path: target/diff
