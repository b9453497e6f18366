name: windrow
channels:
  - conda-forge
dependencies:
  # GPU. wgpu-native does not pin its header, so both are pinned here.
  - wgpu-native=27.0.4
  - webgpu-headers=0.0.0.2024.11.12
  - libvulkan-loader=1.4
  - mesa-lavapipe=26.2
  # CPU
  - libhwy=1.4
  - tbb-devel=2023.1
  # Files. pkg-config finds libvips only when glib and expat are there.
  - libjpeg-turbo=3.2
  - isa-l=2.32
  - libexif=0.6
  - libvips=8.18
  - cairo=1.18
  - openslide=4.0
  - glib=2.90
  - expat=2.8
  - pkg-config=0.29
  - ffmpeg=8.1.*=lgpl*
  # Maps. PROJ needs sqlite, and an old one would install its library over libsqlite's.
  - libgdal-core=3.13
  - sqlite>=3.50
  # Models
  - onnxruntime-cpp=1.24.*=*cpu*
  # Command
  - cli11=2.7
  - nlohmann_json=3.12
  # Python
  - python=3.12
  - pip=26
  - numpy=2.5
  - nanobind=2.12
  - scikit-build-core=1.1
  # Packaging
  - auditwheel=6.6
  - patchelf=0.19
  - rattler-build=0.63
  # Peers and extras
  - scikit-image=0.26
  - onnxruntime=1.24.*=*cpu*
  - dask-core=2026.8
  - distributed=2026.8
  - zarr=3.4
  - cairocffi=1.7
  - resvg=0.47
  - poppler=26.05
  - ghostscript=10.08
  - ezdxf=1.4
  - shapely=2.2
  - nibabel=5.4
  # Build and checks
  - cxx-compiler=2.0
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  # GDAL needs minizip, whose package installs GoogleTest 1.16 over any other version.
  - gtest=1.16
  - vulkan-headers=1.3
  - benchmark=1.9
  - clang-tools=22.1
  - clangxx=22.1
  - compiler-rt=22.1
  - pytest=9.1
  - ruff=0.16
  - mypy=1.20
