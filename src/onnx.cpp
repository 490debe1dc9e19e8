// The ONNX reader, which needs protozero.

#if __has_include(<protozero/pbf_reader.hpp>)
#include <jeffreys/io/detail/onnx_file.ipp>
#endif
