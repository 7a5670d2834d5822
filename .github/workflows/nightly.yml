name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"

permissions: {}

jobs:
  ci:
    uses: ./.github/workflows/multi-arch-ci.yml
    permissions:
      contents: read

  watch:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/cache
        with:
          purpose: watch
      - run: cargo xtask watch --out target/watch
      - uses: actions/upload-artifact@v7
        with:
          name: watch
          path: target/watch

  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        platform: [openmpi-4, openmpi-5, openmpi-next, mpich-4, mpich-5, mvapich-4, intelmpi]
        subject: [library]
        include:
          - platform: mpich-4
            subject: checker
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/cache
        with:
          purpose: fuzz
      - env:
          PLATFORM: ${{ matrix.platform }}
          SUBJECT: ${{ matrix.subject }}
        run: |
          options=(--platform "$PLATFORM" --seed "$GITHUB_RUN_NUMBER" --time 1800 --out target/fuzz)
          if [ "$SUBJECT" = checker ]; then options+=(--checker); fi
          cargo run --package misfire -- fuzz "${options[@]}"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: fuzz-${{ matrix.subject }}-${{ matrix.platform }}
          path: target/fuzz

  # A repository has one site, so both go out together.
  pages:
    needs: [ci, watch]
    # A red run's report is the one that people want to read.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: report
          path: site
      - if: ${{ needs.watch.result == 'success' }}
        uses: actions/download-artifact@v8
        with:
          name: watch
          path: site/watch
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
