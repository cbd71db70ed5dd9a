# For your own repository, as .github/workflows/compare.yml. See docs/hosting.md.
name: Compare runs

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  ABREAST_REPOSITORY: OWNER/abreast # where abreast is released
  ABREAST_RELEASE: v0.1.0
  RESULTS: results # the folder of runs
  BASELINE: baseline # the name of one of them
  MARGIN: "0.02"

jobs:
  compare:
    runs-on: ubuntu-24.04
    defaults:
      run:
        shell: bash # with pipefail, so that tee does not hide the gate's exit status
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # Run your evaluation here, or download its results, into $RESULTS.

      - name: Fetch abreast
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir "$RUNNER_TEMP/abreast"
          gh release download "$ABREAST_RELEASE" --repo "$ABREAST_REPOSITORY" \
            --pattern '*-x86_64-unknown-linux-gnu.tar.gz' --output - |
            tar -xz --strip-components 1 -C "$RUNNER_TEMP/abreast"
          echo "$RUNNER_TEMP/abreast" >> "$GITHUB_PATH"

      - name: Pack the report, without prompts or outputs
        run: |
          abreast pack "$RESULTS" --baseline "$BASELINE" --margin "$MARGIN" --output "$RUNNER_TEMP/report/report.abreast"
          abreast embed "$RUNNER_TEMP/report/report.abreast" --page "$RUNNER_TEMP/abreast/abreast.html" \
            --output "$RUNNER_TEMP/report/index.html"

      - uses: actions/upload-artifact@v4
        with:
          name: abreast-report
          path: ${{ runner.temp }}/report

      - name: Gate
        run: abreast gate "$RESULTS" --baseline "$BASELINE" --margin "$MARGIN" | tee -a "$GITHUB_STEP_SUMMARY"

  # Off until you set the repository variable PUBLISH_REPORT to true. A Pages site is usually public, even for a
  # private repository, and this replaces whatever the site holds.
  publish:
    if: vars.PUBLISH_REPORT == 'true' && github.event_name == 'push'
    needs: compare
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: abreast-report
          path: report
      - uses: actions/upload-pages-artifact@v3
        with:
          path: report
      - id: deployment
        uses: actions/deploy-pages@v4
