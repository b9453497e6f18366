# The command, the library and the Python package. `make conda-package` builds it with rattler-build.
context:
  version: 0.2.0

package:
  name: windrow
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  # One build serves both: pip makes everything, and CMake installs the rest from its folder.
  script:
    env:
      CMAKE_CXX_COMPILER_LAUNCHER: ${{ env.get("CMAKE_CXX_COMPILER_LAUNCHER", default="") }}
    content:
      - export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=$CPU_COUNT
      - export CMAKE_ARGS="$CMAKE_ARGS -DWINDROW_IO=ON -DWINDROW_VIDEO=ON -DWINDROW_ONNX=ON"
      - export CMAKE_ARGS="$CMAKE_ARGS -DCMAKE_INSTALL_LIBDIR=lib"
      - $PYTHON -m pip install -v --no-build-isolation --no-deps -Cbuild-dir=build -Cbuild.targets=all .
      - cmake --install build --prefix "$PREFIX"

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.26
    - ninja
    - pkg-config
  host:
    - wgpu-native 27.0.4.*
    - webgpu-headers 0.0.0.2024.11.12.*
    - libhwy 1.4.*
    - tbb-devel
    - libvips 8.18.*
    - cairo
    - libtiff
    - libpng
    - libjpeg-turbo
    - isa-l
    - libexif
    - libgdal-core
    - openslide
    - zlib
    - glib
    - expat
    - ffmpeg 8.1.* lgpl*
    - onnxruntime-cpp 1.24.* *cpu*
    - cli11
    - nlohmann_json
    - python 3.12.*
    - pip
    - nanobind 2.12.*
    - scikit-build-core
  run:
    - wgpu-native 27.0.4.*
    - libvulkan-loader
    - onnxruntime-cpp 1.24.*
    - cairocffi >=1.7
    - numpy >=1.26
    - python
    # For find_package(windrow), whose static libraries need these found again.
    - webgpu-headers 0.0.0.2024.11.12.*
    - tbb-devel
    - pkg-config
    - glib
    - expat
    - zlib

tests:
  - script:
      - windrow devices
  - python:
      imports: [windrow, windrow.skimage]

about:
  summary: Fast image compute on any GPU
  license: MIT
  license_file: LICENSE
