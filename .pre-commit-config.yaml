# The hooks are the project's own, so that they and .ci/run cannot disagree.
repos:
  - repo: local
    hooks:
      - id: conflicts
        name: no merge conflict is left
        language: pygrep
        entry: "^(<{7}|>{7}) "
        types: [text]
      - id: rust
        name: rustfmt and clippy
        language: system
        entry: cargo xtask lint
        files: \.(rs|toml)$
        pass_filenames: false
      - id: others
        name: the linters of every other language
        language: system
        entry: .ci/lint
        files: \.(c|cpp|css|Dockerfile|h|hpp|js|py|sh|yml)$|^\.ci/
        pass_filenames: false
