# A tag such as v0.3.0 publishes the binaries, the image and the chart of that version.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  binaries:
    strategy:
      matrix:
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm}
          - {target: x86_64-apple-darwin, runner: macos-15}
          - {target: aarch64-apple-darwin, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is this version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Install the C compiler for static binaries
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal --target "$TARGET"
          cargo +1.95 build --profile dist --locked --target "$TARGET"
          cp "target/$TARGET/dist/tsk8s" .
          tar -czf "tsk8s-$TARGET.tar.gz" tsk8s LICENSE completions
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: tsk8s-*.tar.gz

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Log in
        run: |
          echo "VERSION=${GITHUB_REF_NAME#v}" >> "$GITHUB_ENV"
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >> "$GITHUB_ENV"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - name: Images
        run: |
          for pair in x86_64:amd64 aarch64:arm64; do
            mkdir -p "binaries/${pair#*:}"
            tar -xzf "dist/tsk8s-${pair%:*}-unknown-linux-musl.tar.gz" -C "binaries/${pair#*:}" tsk8s
          done
          for pair in tsk8s:tsk8s fwegress:tsk8s-fwegress; do
            docker buildx build --push --platform linux/amd64,linux/arm64 --build-arg BINARY=released \
              --target "${pair%:*}" --tag "$REGISTRY/${pair#*:}:$VERSION" .
          done
      - name: Chart
        run: |
          echo "annotations: {tsk8s/image: $REGISTRY/tsk8s}" >> charts/tsk8s/Chart.yaml
          helm package charts/tsk8s --destination dist
          helm push "dist/tsk8s-$VERSION.tgz" "oci://$REGISTRY/charts"
      - name: Release
        run: |
          (cd dist && sha256sum -- *) > SHA256SUMS
          awk -v version="$VERSION" '/^## / { is_it = ($2 == version); next } is_it' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
