name: Release

# A tag such as v1.2.3 makes a draft release. Started by hand on a branch, it only builds the archives.
on:
  push:
    tags: ['v[0-9]*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own kind of processor, so that it can be run before it is published.
        # musl, since a static glibc still loads the server's own modules to look up a name, and may crash.
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/perceptui
      # `ring` and `zstd` have C in them, which must be compiled against musl's headers.
      CC_x86_64_unknown_linux_musl: musl-gcc
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the crate's version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Install musl
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends musl-tools
      - name: Install Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --target "$TARGET"
          rustup default "$version"
      - name: Build
        run: cargo build --locked --release --bin perceptui --target "$TARGET"
      - name: Check that it needs no shared library
        if: runner.os == 'Linux'
        run: |
          readelf --program-headers --dynamic "$PROGRAM" > "$RUNNER_TEMP/headers"
          if grep -E 'INTERP|NEEDED' "$RUNNER_TEMP/headers"; then exit 1; fi
      - name: Train a model and use it
        run: |
          "$PROGRAM" train data/penguins.csv --label species --no-save --out "$RUNNER_TEMP/model.safetensors"
          "$PROGRAM" predict "$RUNNER_TEMP/model.safetensors" data/penguins.csv > "$RUNNER_TEMP/predictions.csv"
          grep -q Gentoo "$RUNNER_TEMP/predictions.csv"
      - name: Pack
        run: |
          name=perceptui-$TARGET
          mkdir "$name"
          cp "$PROGRAM" README.md LICENSE docs/licences.md "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: perceptui-${{ matrix.target }}.tar.gz
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tar.gz SHA256SUMS
