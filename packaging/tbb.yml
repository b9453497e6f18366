# The oneTBB that goes into the wheel. Later builds need a newer C++ runtime than Debian 12 has.
channels:
  - conda-forge
dependencies:
  - tbb-devel=2022.0
