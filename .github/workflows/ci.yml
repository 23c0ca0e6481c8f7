name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    # New advisories come without a commit.
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      # Some tests play other accounts, which takes root. Without `CI`, those that need cgroup v1
      # or a Debian mirror say NOT RUN.
      - run: sudo --preserve-env=HOME env --unset=CI "PATH=$PATH" .ci/run

  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/cargo-tool deny --locked check advisories
