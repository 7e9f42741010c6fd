name: Benchmarks

on:
  pull_request:
    paths: ["src/**", "benchmarks/**", setup.py, asv.conf.json]

permissions:
  contents: read

concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install asv virtualenv
      - run: git branch main origin/main && asv machine --yes
      # Shared runners are noisy, so only a benchmark that is half as bad again fails the job.
      - run: asv continuous --factor 1.5 --interleave-rounds --show-stderr main HEAD
      - if: ${{ !cancelled() }}
        run: |
          { echo '```'; asv compare --split --factor 1.1 main HEAD; echo '```'; } >> "$GITHUB_STEP_SUMMARY"
