name: checks
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    # Tests that need ../shared or root skip here, and say so. .ci/run runs those too.
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install bubblewrap, and let it make namespaces
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: python3 start.py lint
      - run: python3 start.py test
