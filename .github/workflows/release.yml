# Attaches the archive to a release, where docs/examples/compare.yml fetches it.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  package:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # ./dev fetches with it whatever the runner lacks.
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable
      - run: ./dev package
      - run: gh release create "$GITHUB_REF_NAME" target/package/*.tar.gz --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
