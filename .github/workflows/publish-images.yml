name: Publish images

on:
  workflow_call:
    inputs: &inputs
      registry:
        description: What goes before a platform's name, as HOST/OWNER/misfire
        type: string
        required: true
      tier:
        description: default or full
        type: string
        default: default
    secrets:
      REGISTRY_TOKEN:
        description: For a registry other than GitHub's own
  workflow_dispatch:
    inputs: *inputs

permissions: {}

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    permissions:
      contents: read
      packages: write
    env:
      MISFIRE_PUBLISH_TO: ${{ inputs.registry }}
    steps:
      # With no cache, which a pull request could have filled.
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker login "${MISFIRE_PUBLISH_TO%%/*}" --username "$USERNAME" --password-stdin <<<"$TOKEN"
        env:
          USERNAME: ${{ vars.REGISTRY_USER || github.actor }}
          TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
      - run: cargo xtask publish --yes --arch x86_64 --arch aarch64 --tier "$TIER"
        env:
          TIER: ${{ inputs.tier }}
          MISFIRE_SOURCE: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-artifact@v7
        with:
          name: images-lock
          path: manifests/images.lock
