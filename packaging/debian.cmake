# `cpack` makes one .deb of all that prefix.cmake installs.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The mlasim project")
set(CPACK_PACKAGE_DESCRIPTION "\
Compiles a neural network, runs it on a SystemC model of a tiled accelerator,
checks every tensor against a golden model, and says where the cycles went.
Has the command, its plug-ins, the DPI library and the C++ libraries.")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What find_package(mlasim) looks for, and the static libraries link.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS
  libboost-json1.81-dev libboost-program-options1.81-dev libfmt-dev libonnx-dev libprotobuf-dev
  libsleef-dev libstb-dev libsystemc-dev libtomlplusplus-dev pkg-config zlib1g-dev)
# For .mlir files, custom operators and .fst waveforms.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libmlir-22, gcc, gtkwave")

# CPack has no setting that leaves a file out of the dependencies.
file(CONFIGURE OUTPUT shlibdeps.cmake
  CONTENT "set(SHLIBDEPS_EXECUTABLE \"${CMAKE_CURRENT_SOURCE_DIR}/shlibdeps\")")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_BINARY_DIR}/shlibdeps.cmake)

include(CPack)
