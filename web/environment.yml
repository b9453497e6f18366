name: windrow-web
channels:
  - conda-forge
dependencies:
  - emscripten=4.0.9
  - typescript=5.9
  # As in ../environment.yml. Of the three libraries, only the headers are used.
  - libhwy=1.4
  - wgpu-native=27.0.4
  - webgpu-headers=0.0.0.2024.11.12
  - python=3.12
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  # The page's sample photos
  - scikit-image=0.26
