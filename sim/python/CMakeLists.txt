# The package mlasim, laid out in build/python/mlasim. Without Python and nanobind there is none.
if(NOT DEFINED Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
endif()
if(DEFINED Python_EXECUTABLE)
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
endif()
if(Python_FOUND)
  find_package(nanobind CONFIG QUIET HINTS ${Python_SITELIB}/nanobind/cmake)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "No Python with nanobind, so no Python package")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/mlasim)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
nanobind_add_module(mlasim_python NB_SUPPRESS_WARNINGS ${sources})
# Its own sources are not held to our warnings.
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(mlasim_python
  PRIVATE mlasim::cli mlasim::explore mlasim::quantize mlasim::trace Threads::Threads)
target_compile_definitions(mlasim_python PRIVATE MLASIM_VERSION="${PROJECT_VERSION}")
# Other modules of the process, such as onnx's, bring their own copies of what we link statically.
target_link_options(mlasim_python PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(mlasim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

# Links, so that a change to the Python needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS mlasim/*.py mlasim/*.pyi mlasim/py.typed)
foreach(file ${files})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

# g++ 12 takes the constructor of any std::stop_source for a use of it before it is made.
set_source_files_properties(interruptible.cpp PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)
