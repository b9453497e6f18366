# For linux-aarch64. make-libraries adds the others.
name: windrow-arm-libraries
channels:
  - conda-forge
dependencies:
  - libhwy=1.3
