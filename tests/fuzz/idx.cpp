#include <jeffreys/io/data.hpp>
#include <jeffreys/io/idx.hpp>

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    return fuzzing::read_as_file(data, size, [](const auto& path) {
        const jeffreys::idx_reader reader(path);
        reader.read(0, reader.rows());
        jeffreys::read_data(path);
    });
}
