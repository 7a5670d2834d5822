# Set the repository variable MISFIRE_REPOSITORY to misfire's own repository, as OWNER/NAME, and
# MISFIRE_REF to the commit or tag that you trust.
name: misfire

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  misfire:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.MISFIRE_REPOSITORY }}
          ref: ${{ vars.MISFIRE_REF }}
          path: .misfire
          persist-credentials: false
      - uses: ./.misfire
