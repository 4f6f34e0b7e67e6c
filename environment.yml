# conda env create -f environment.yml && conda activate agentlab && agentlab
name: agentlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14  # conda takes the newest allowed, and onnxruntime has the most wheels up to 3.13
  - pip
  - ipykernel>=7.4,<8
  - ipywidgets>=8.1,<9
  - jupyterlab>=4.6,<5
  - numpy>=2,<3
  - psutil>=7,<8
  - pytest>=9,<10
  # pip brings the rest, as pyproject.toml bounds it. conda-forge's anthropic is too old.
  - pip:
      - -e .[test,book,hub]
