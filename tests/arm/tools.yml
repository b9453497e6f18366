# What `make test-arm` runs on this machine, besides the CMake, Ninja and ccache of environment.yml.
name: windrow-arm-tools
channels:
  - conda-forge
dependencies:
  - gxx_impl_linux-aarch64=15
  - sysroot_linux-aarch64=2.34
  - qemu-execve-aarch64=10
