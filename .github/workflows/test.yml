name: Test, build and publish

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read

# With both, setup.py points the README's links and the package's URLs at the tag.
env:
  TFR_RELEASE_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
  TFR_RELEASE_TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}

jobs:
  # The suite needs pseudo-terminals, named pipes and POSIX shells, so Windows has only `wheels`.
  suite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make lint test manual

  expected:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install --editable '.[parquet]' pytest
      - run: python -m tests.platforms.suite record expected
      - uses: actions/upload-artifact@v7
        with:
          name: expected
          path: expected

  # Each wheel must have the compiled core, and give the bytes that x86-64 Linux gave.
  wheels:
    needs: expected
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v8
        with:
          name: expected
          path: expected
      - run: pip install 'cibuildwheel==4.4.*'
      - run: cibuildwheel --output-dir wheels
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.os }}
          path: wheels/*.whl

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Check the tag against the version
        if: github.ref_type == 'tag'
        run: |
          version=$(python -c 'import tfr_cli; print(tfr_cli.__version__)')
          if [ "$TFR_RELEASE_TAG" != "v$version" ]; then
            echo "::error::The tag is $TFR_RELEASE_TAG, but the version is $version."
            exit 1
          fi
      - run: pip install build twine
      - run: python -m build --sdist
      - run: twine check --strict dist/*
      - uses: actions/upload-artifact@v7
        with:
          name: dist-source
          path: dist/*.tar.gz

  # PyPI must list this file and the environment `pypi` as a trusted publisher of tfr-cli.
  publish:
    if: github.event_name == 'release'
    needs: [suite, wheels, sdist]
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
