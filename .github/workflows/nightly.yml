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

  pages:
    needs: ci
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
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
