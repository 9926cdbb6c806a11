# A tag such as v0.1.0 drafts a release with both Debian packages, the source tarball and the Homebrew formula.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  deb:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # Debian 12's C library is the oldest that the packages support.
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends lintian
      - run: packaging/build-deb
      - run: lintian --fail-on error,warning target/dist/*.deb
      - uses: actions/upload-artifact@v4
        with:
          name: deb-${{ matrix.runner }}
          path: target/dist/*.deb

  homebrew:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: packaging/brew-install
      - run: brew test local/alexandria/alexandria

  release:
    needs: [deb, homebrew]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the package's version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: packaging/build-tarball "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - uses: actions/download-artifact@v4
        with:
          path: target/dist
          merge-multiple: true
      - run: sha256sum -- * > SHA256SUMS
        working-directory: target/dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
