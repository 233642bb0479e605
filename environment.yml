# For other distributions, and for users without root: see docs/install.md.
name: gradplan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.20
  - ninja
  # The tool and its runtime must be of one version.
  - antlr 4.13.*
  - antlr-cpp-runtime 4.13.*
  - eigen >=3.3
  - cli11 >=2.1
  - fmt
  - nlohmann_json >=3.9
  - xxhash
  - libboost-headers
  - coin-or-cbc
  - openmpi
  - catch2 2.13.*
  - python >=3.11
  # For bench/hard_plot.py.
  - matplotlib-base
