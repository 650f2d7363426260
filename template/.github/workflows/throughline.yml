# prettier-ignore
---
name: Throughline

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Check the memory
        run: python3 .agents/throughline check
      - name: Check the changes against the recorded rules
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: python3 .agents/throughline check --diff "$BASE"
      - name: Show what the changes do to the memory
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: python3 .agents/throughline review "$BASE" >> "$GITHUB_STEP_SUMMARY"
