#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/safetensors.hpp>

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    fuzzing::read_as_file(data, size, [](const auto& path) { jeffreys::read_safetensors(path); });
    return fuzzing::read_as_file(data, size, [](const auto& path) { jeffreys::load_model(path); });
}
