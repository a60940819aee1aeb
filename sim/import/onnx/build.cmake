# What this importer adds to mlasim_import. Only model_file.cpp sees protobuf.
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
find_library(PROTOBUF_LIBRARY protobuf REQUIRED)
target_link_libraries(mlasim_import PRIVATE ${ONNX_PROTO_LIBRARY} ${PROTOBUF_LIBRARY})
