#include <jeffreys/io/npy.hpp>

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    return fuzzing::read_as_file(data, size, [](const auto& path) { jeffreys::read_npy(path); });
}
