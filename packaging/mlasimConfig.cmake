# find_package(mlasim [COMPONENTS name...]) gives the targets mlasim::<name> of docs/install.md.
include(CMakeFindDependencyMacro)

include("${CMAKE_CURRENT_LIST_DIR}/mlasimDpiTargets.cmake")

# Whoever asks only for those two targets needs none of what the static libraries link.
if(NOT "${mlasim_FIND_COMPONENTS};" MATCHES "^((dpi|command);)+$")
  find_dependency(Boost 1.81 COMPONENTS json program_options)
  find_dependency(fmt)
  find_dependency(PkgConfig)
  find_dependency(Threads)
  find_dependency(tomlplusplus)
  find_dependency(ZLIB)
  pkg_check_modules(SystemC QUIET IMPORTED_TARGET systemc)
  if(NOT SystemC_FOUND)
    set(mlasim_NOT_FOUND_MESSAGE "mlasim needs SystemC, which pkg-config does not find")
    set(mlasim_FOUND FALSE)
    return()
  endif()
  include("${CMAKE_CURRENT_LIST_DIR}/mlasimTargets.cmake")
  # Debian builds SystemC as C++17, and its headers refuse to link unless they are told the same.
  set_property(TARGET mlasim::memory mlasim::platform
    APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS SC_CPLUSPLUS=201703L)
endif()

foreach(_mlasim_component IN LISTS mlasim_FIND_COMPONENTS)
  if(TARGET mlasim::${_mlasim_component})
    set(mlasim_${_mlasim_component}_FOUND TRUE)
  elseif(mlasim_FIND_REQUIRED_${_mlasim_component})
    set(mlasim_NOT_FOUND_MESSAGE "mlasim has no component '${_mlasim_component}'")
    set(mlasim_FOUND FALSE)
  endif()
endforeach()
