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
      # HEAD is the trial merge, so HEAD^1 is the base as it is now.
      - name: Check the changes against the recorded rules
        if: ${{ !cancelled() }}
        run: python3 .agents/throughline check --diff HEAD^1
      - name: Show what the changes do to the memory
        if: ${{ !cancelled() }}
        run: python3 .agents/throughline review HEAD^1 >> "$GITHUB_STEP_SUMMARY"
