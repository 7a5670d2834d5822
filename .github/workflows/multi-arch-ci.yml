name: Multi-Arch CI

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
  push:
    branches: [main]
  merge_group:
  workflow_call:
  workflow_dispatch:
    inputs:
      labels:
        description: Any of ci:full, ci:gpu and ci:PLATFORM, separated by spaces

permissions:
  contents: read

concurrency:
  group: legs-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  setup:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    outputs:
      legs: ${{ steps.matrix.outputs.legs }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/cache
        with:
          purpose: xtask
      - id: matrix
        run: cargo xtask matrix
        env:
          MISFIRE_GPU_RUNNERS: ${{ vars.MISFIRE_GPU_RUNNERS }}

  legs:
    name: ${{ matrix.name }}
    needs: setup
    # An empty matrix is an error.
    if: needs.setup.outputs.legs != '[]'
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.setup.outputs.legs) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/cache
        with:
          purpose: leg
      - run: cargo xtask ci --fresh --arch "$ARCH" --platform "$PLATFORM" --partition "$PARTITION"
        env:
          ARCH: ${{ matrix.arch }}
          PLATFORM: ${{ matrix.platform }}
          PARTITION: ${{ matrix.partition }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: leg-${{ matrix.name }}
          path: target/misfire
          overwrite: true

  summary:
    name: CI Summary
    needs: [setup, legs]
    # GitHub counts a required check that was skipped as passed.
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/cache
        with:
          purpose: xtask
      - uses: actions/download-artifact@v8
        with:
          pattern: leg-*
          path: target/legs
      - run: cargo xtask gate --artifacts target/legs
        env:
          MISFIRE_NEEDS: ${{ toJSON(needs) }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report
          path: target/misfire
          if-no-files-found: ignore
          overwrite: true
