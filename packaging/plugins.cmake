# The plug-ins are optional, and are opened by their bare names. So whatever links the code that opens
# them needs their folder in its RPATH.

# Gives `target` the same RPATH in the build as when installed. CMake would otherwise reserve room
# with empty entries, which the loader takes for the current folder.
function(set_rpath target)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "${ARGN}" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# Makes that a DT_RPATH. Unlike a DT_RUNPATH, it comes before LD_LIBRARY_PATH, and also holds for the
# libraries that `target` loads, such as a sanitizer's dlopen().
function(set_inherited_rpath target)
  set_rpath(${target} ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()

function(install_plugins folder)
  if(TARGET mlasim_mlir)
    install(TARGETS mlasim_mlir DESTINATION ${folder})
  endif()
  if(VERILATOR)
    install(FILES ${PROJECT_BINARY_DIR}/mlasim_tile.so DESTINATION ${folder})
  endif()
endfunction()

if(TARGET mlasim_mlir)
  set_rpath(mlasim_mlir)
endif()
