name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        command: [bash .ci/run, sh scripts/sanitize]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # pip clones the checkout
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ${{ matrix.command }}

  avx512:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install --yes libsimde-dev
      - run: sh scripts/emulate-avx512

  clang:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install --yes clang-14
      - run: CC=clang-14 python -m pip install --editable . pytest hypothesis mpmath pandas
      - run: python -m pytest tests/bounds --ignore=tests/bounds/test_containers.py tests/ngram

  oldest:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint .ci/oldest.txt --editable ".[test]"
      - run: python -m pytest

  newest:
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    steps:
      - run: git config --global core.autocrlf false # fixtures are compared byte for byte
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: python -m pip install --editable ".[test]"
      - run: python -m pytest

  free-threaded:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14t"
      - run: python -m pip install --editable . pytest hypothesis mpmath pandas
      - name: Importing confest must not turn the GIL on
        run: python -c "import sys, confest; sys.exit(sys._is_gil_enabled())"
      - run: python -m pytest tests/bounds --ignore=tests/bounds/test_containers.py tests/ngram
        env:
          PYTHON_GIL: "0" # nor may a test's own imports
