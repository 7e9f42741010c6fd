name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
    paths: [setup.py, pyproject.toml, MANIFEST.in, .github/workflows/wheels.yml, "src/**.[ch]"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      - run: pipx run twine check --strict dist/*
      - name: The tag must be the package's version
        if: github.ref_type == 'tag'
        run: ls "dist/confest-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v6
        with:
          name: dist-sdist
          path: dist/*.tar.gz

  wheel:
    name: ${{ matrix.platform }}
    needs: sdist
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: manylinux_x86_64, runner: ubuntu-24.04 }
          - { platform: musllinux_x86_64, runner: ubuntu-24.04 }
          - { platform: manylinux_aarch64, runner: ubuntu-24.04-arm }
          - { platform: musllinux_aarch64, runner: ubuntu-24.04-arm }
          - { platform: macosx_x86_64, runner: macos-15-intel }
          - { platform: macosx_arm64, runner: macos-15 }
          - { platform: win_amd64, runner: windows-2025 }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist-sdist
          path: dist
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel>=4.4,<5"
      # One abi3 wheel is built from the sdist, then tested on the oldest Python and a recent one.
      # Free-threaded Python can't load it, and gets a wheel of its own.
      - run: python -m cibuildwheel --output-dir wheelhouse dist/*.tar.gz
        env:
          CIBW_BUILD: cp{311,314,314t}-${{ matrix.platform }}
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.platform }}
          path: wheelhouse/*.whl

  publish:
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
