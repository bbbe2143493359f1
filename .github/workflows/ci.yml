name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.14" }
          - { os: ubuntu-latest, python: "3.11", flags: --lowest }
          - { os: macos-latest, python: "3.11" }
          - { os: windows-latest, python: "3.11" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      KEEPWELL_CACHE: ${{ github.workspace }}/.venv/models
      PYTHON: python
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      # Only Linux's image has a browser on the PATH.
      - if: runner.os != 'Linux'
        run: |
          python install.py --dev
          .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/python -m playwright install chromium
      - run: python install.py ${{ matrix.flags }} --test
      - if: runner.os == 'Linux' && !matrix.flags
        uses: mamba-org/setup-micromamba@v3
      - if: runner.os == 'Linux' && !matrix.flags
        run: make lint test-postgres
