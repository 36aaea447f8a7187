# ONNX's package needs Protobuf to have been found first.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_library(RAFTER_CSV_LIBRARY csv REQUIRED)

rafter_library(read RECURSE PUBLIC rafter_network
               PRIVATE rafter_quant ZLIB::ZLIB ICU::uc "${RAFTER_CSV_LIBRARY}" onnx onnx_proto)
