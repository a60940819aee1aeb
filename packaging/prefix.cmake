# `cmake --install`: the program, its plug-ins, and the libraries as the CMake package mlasim. Every
# path in it is relative, so the prefix can be moved.
include(CMakePackageConfigHelpers)

set(plugins ${CMAKE_INSTALL_LIBDIR}/mlasim)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/mlasim)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/mlasim)

# In the build, the plug-ins lie beside the program and libmlasim.so.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_inherited_rpath(mlasim $ORIGIN/${bin_to_lib}/mlasim $ORIGIN)
set_rpath(libmlasim $ORIGIN/mlasim $ORIGIN)
if(TARGET mlasim_python)
  set_inherited_rpath(mlasim_python $ORIGIN/../..)
endif()

install_plugins(${plugins})
install_shell_support(${CMAKE_INSTALL_DATAROOTDIR})
install(FILES ${PROJECT_BINARY_DIR}/rtl/isa_pkg.sv DESTINATION ${CMAKE_INSTALL_DATADIR}/mlasim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# These two need nothing else to be found, so they are exported apart from the static libraries.
set_target_properties(mlasim PROPERTIES EXPORT_NAME command)
install(TARGETS mlasim libmlasim EXPORT mlasimDpiTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/mlasim/ DESTINATION ${headers})

get_property(libraries GLOBAL PROPERTY MLASIM_LIBRARIES)
list(REMOVE_ITEM libraries mlasim_cli)
foreach(library ${libraries})
  get_target_property(folder ${library} SOURCE_DIR)
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${folder})
  install(DIRECTORY ${folder}/ DESTINATION ${headers}/${relative}
    FILES_MATCHING REGEX "\\.(hpp|h)$")
endforeach()

# The headers do arithmetic too, so their users must not contract it either.
target_compile_options(mlasim_core INTERFACE $<INSTALL_INTERFACE:-ffp-contract=off>)
target_compile_features(mlasim_core INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
target_link_options(mlasim_import INTERFACE
  "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${plugins}>")

# A target for each layer, and one for all that a run needs.
function(add_layer name)
  add_library(mlasim_layer_${name} INTERFACE)
  target_link_libraries(mlasim_layer_${name} INTERFACE ${ARGN})
  set_target_properties(mlasim_layer_${name} PROPERTIES EXPORT_NAME ${name})
  set(libraries ${libraries} mlasim_layer_${name} PARENT_SCOPE)
endfunction()
add_layer(kernels mlasim::graph mlasim::golden)
add_layer(isa mlasim::program mlasim::lower)
add_layer(models mlasim::soc mlasim::platform)
add_layer(mlasim mlasim::report mlasim::quantize)

# The headers include each other from the second folder.
install(TARGETS ${libraries} EXPORT mlasimTargets
  ARCHIVE DESTINATION ${plugins}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${headers})

install(EXPORT mlasimDpiTargets NAMESPACE mlasim:: DESTINATION ${package})
install(EXPORT mlasimTargets NAMESPACE mlasim:: DESTINATION ${package})
write_basic_package_version_file(mlasimConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES mlasimConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/mlasimConfigVersion.cmake
  DESTINATION ${package})
