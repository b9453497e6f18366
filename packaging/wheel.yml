# The oldest Python and C library that the wheels are for.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - sysroot_linux-64=2.28
