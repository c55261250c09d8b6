name: tests

on: [push, pull_request]

jobs:
  engine:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.12
            3.14
      - run: bash .ci/run
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  desktop-slicer:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        slicer: ["5.10", "5.12"]
    steps:
      - uses: actions/checkout@v4
      - name: Install Slicer
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq xvfb libglu1-mesa libnss3 libpulse-mainloop-glib0 libasound2t64 qt5dxcb-plugin libxcb-util1
          mkdir "$RUNNER_TEMP/slicer"
          curl --fail --location "https://download.slicer.org/download?os=linux&stability=release&version=${{ matrix.slicer }}" |
            tar --extract --gzip --strip-components 1 --directory "$RUNNER_TEMP/slicer"
      - name: Run both modules' self-tests
        run: >
          xvfb-run -a "$RUNNER_TEMP/slicer/Slicer" --testing --no-splash
          --python-script Testing/slicer_modules/in_desktop_slicer.py
          --additional-module-paths "$PWD/BratsSegmenter" "$PWD/BratsSurvival"
