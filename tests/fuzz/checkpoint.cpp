#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/detail/checkpoint_fields.hpp>
#include <jeffreys/io/safetensors.hpp>

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    fuzzing::read_as_file(data, size, [](const auto& path) { jeffreys::load_checkpoint(path); });
    // With the checksum mended, mutations reach the checks behind it.
    return fuzzing::read_as_file(data, size, [](const auto& path) {
        auto file = jeffreys::read_safetensors(path);
        file.metadata["checksum"] = jeffreys::detail::checksum_of(file);
        jeffreys::write_safetensors(path, file);
        jeffreys::load_checkpoint(path);
    });
}
