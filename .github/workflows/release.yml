# Builds the packages of a tag, and keeps them with the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # The oldest runners, since a binary needs the glibc that it was built on.
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/cargo-tool deny --locked check advisories
      - run: scripts/package
      - name: Attack the installed package
        run: |
          sudo apt-get install -y ./dist/*.deb
          sudo sandcastle verify
      - uses: actions/upload-artifact@v4
        with:
          name: sandcastle-${{ runner.arch }}
          path: dist/
