find_package(FlatBuffers REQUIRED)
find_package(ZLIB REQUIRED)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/tflite/schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${generated}/tflite ${schema}
  DEPENDS ${schema})

mlasim_library(import
  USES mlasim::graph
  PRIVATE mlasim::golden Boost::json $<BUILD_INTERFACE:flatbuffers::flatbuffers> ZLIB::ZLIB)
target_sources(mlasim_import PRIVATE ${generated}/tflite/schema_generated.h)
target_include_directories(mlasim_import SYSTEM PRIVATE ${generated})

include(tosa/build.cmake)
include(onnx/build.cmake)

# Otherwise FlexBuffers call into Debian's static FlatBuffers, which a shared library cannot hold.
set_source_files_properties(tflite/translation.cpp
  PROPERTIES COMPILE_DEFINITIONS FLATBUFFERS_LOCALE_INDEPENDENT=0)
