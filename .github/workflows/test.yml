name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  pinned:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: python3 start.py test, the other environments, then lint and types
        run: .ci/run

  newest-langgraph:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Run the recording tests on the newest LangGraph
        run: .ci/environments newest
      - name: Install the pinned course
        if: ${{ !cancelled() }}
        run: python3 start.py test --version
      - name: Upgrade LangGraph past the pins
        if: ${{ !cancelled() }}
        run: >-
          .venv/bin/python -m pip install --upgrade
          langgraph langgraph-checkpoint langgraph-checkpoint-sqlite langgraph-prebuilt langchain-core
      - name: Check that every stored output is still true
        if: ${{ !cancelled() }}
        run: python3 start.py test notebooks
