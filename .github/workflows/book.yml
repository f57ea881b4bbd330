# Publishing needs Pages to be enabled, once: Settings → Pages → Source → GitHub Actions.
name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian has Chromium as a package, and bubblewrap needs a container that may make namespaces.
    container:
      image: python:3.11-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - run: .ci/run
      - run: .venv/bin/rewardlab book --no-open --pdf --output site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: site/notebooks

  # Colab and Binder open only what a repository holds. This branch is generated, and each run replaces it.
  notebooks:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - run: git switch --orphan notebooks
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
      - run: |
          git add --all
          git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
            commit --message "Readers' copies of $GITHUB_SHA"
          git push --force origin notebooks

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
