# What this importer adds to mlasim_import; and with MLIR 22, build/mlasim_mlir.so, which the target
# `mlasim` then brings.

add_custom_command(
  OUTPUT ${generated}/tosa/schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${generated}/tosa
          ${CMAKE_CURRENT_LIST_DIR}/schema.fbs
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/schema.fbs)
target_sources(mlasim_import PRIVATE ${generated}/tosa/schema_generated.h)
target_link_libraries(mlasim_import PRIVATE ${CMAKE_DL_LIBS})

# MLIR's own CMake package asks for a C compiler, and for the headers of all that LLVM links.
set(MLASIM_MLIR_ROOT /usr/lib/llvm-22 CACHE PATH "Where MLIR 22 is installed")
if(EXISTS ${MLASIM_MLIR_ROOT}/lib/libMLIRCAPITosa.a)
  add_library(mlasim_mlir MODULE ${CMAKE_CURRENT_LIST_DIR}/mlir/main.cpp)
  target_include_directories(mlasim_mlir SYSTEM PRIVATE ${MLASIM_MLIR_ROOT}/include)
  target_link_directories(mlasim_mlir PRIVATE ${MLASIM_MLIR_ROOT}/lib)
  target_link_libraries(mlasim_mlir PRIVATE
    mlasim::core MLIRCAPIFunc MLIRCAPIQuant MLIRCAPITosa MLIRCAPIIR MLIR LLVM)
  target_compile_options(mlasim_mlir PRIVATE $<$<CONFIG:Release>:-O1>)
  # Clang leaves the sanitizers' symbols to the program that loads this.
  target_link_options(mlasim_mlir PRIVATE $<$<CONFIG:Release>:LINKER:--no-undefined>)
  set_target_properties(mlasim_mlir PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies mlasim mlasim_mlir)
else()
  message(STATUS "MLIR 22 is not installed, so mlasim will not read .mlir files")
endif()
