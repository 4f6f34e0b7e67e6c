name: checks
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    # Tests that need ../shared, root or a real model skip here, and say so. .ci/run runs those too.
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # tests/test_released.py takes the released version from the history
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - name: Install bubblewrap, and let it make namespaces
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: python start.py doctor
      - run: python start.py lint
        if: runner.os == 'Linux' && matrix.python == '3.11'
      - run: python start.py test
