rules:
  unpinned-uses:
    config:
      policies:
        # Only GitHub's own actions are used by tag. Any other has to be pinned to a commit.
        actions/*: ref-pin
        github/*: ref-pin
        "*": hash-pin
  self-repository:
    # actionlint rejects the `$/` spelling that this asks for.
    disable: true
  use-trusted-publishing:
    # `cargo xtask publish` pushes images, and no crate.
    ignore: [publish-images.yml]
