# A tag such as v0.1.0 publishes that version. Started by hand, it only builds and packs.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  DO_NOT_TRACK: "1"

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag names the packages' version
        if: github.event_name == 'push'
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: .ci/run
      - run: npm run check:install

  build:
    strategy:
      matrix:
        include:
          # The oldest Ubuntu, since a program needs a glibc as new as its builder's.
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --release --locked --package subthread --features cli
      - run: target/release/subthread --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/release/subthread${{ matrix.suffix }}
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          path: ${{ runner.temp }}/programs
      - run: npm ci
      - name: Pack each program, for npm and as an archive
        run: |
          mkdir packed
          builds=()
          for program in "$RUNNER_TEMP"/programs/*/*; do
            folder=$(dirname "$program")
            platform=$(basename "$folder")
            chmod +x "$program"
            tar -czf "packed/subthread-$platform.tar.gz" LICENSE -C "$folder" "$(basename "$program")"
            builds+=("$platform=$program")
          done
          node scripts/pack.js packed "${builds[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: packed
          path: packed

  publish:
    if: github.event_name == 'push'
    needs: [test, pack]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          name: packed
          path: ${{ runner.temp }}/packed
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo publish --locked --package subthread
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
      - name: Publish to npm, the programs before the package that depends on them
        working-directory: ${{ runner.temp }}/packed
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./subthread-cli-*.tgz ./subthread-[0-9]*.tgz; do
            npm publish --access public "$package"
          done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes "$RUNNER_TEMP"/packed/*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
