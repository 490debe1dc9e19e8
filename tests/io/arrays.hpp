#pragma once

// Arrays and raw files for the tests of the formats.

#include <jeffreys/core/types.hpp>
#include <jeffreys/io/stored_numbers.hpp>

#include <rapidcheck.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

namespace testing {

inline std::filesystem::path with_bytes(std::filesystem::path path, const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

inline std::vector<jeffreys::Index> any_shape(std::size_t fewest_axes) {
    return *rc::gen::container<std::vector<jeffreys::Index>>(
        *rc::gen::inRange<std::size_t>(fewest_axes, 5),
        rc::gen::resize(100, rc::gen::inRange<jeffreys::Index>(0, 5)));
}

/// Any bit patterns, with infinities and NaNs common.
inline jeffreys::matrix any_values(const std::vector<jeffreys::Index>& shape) {
    const auto [rows, columns] = jeffreys::detail::matrix_shape(shape);
    jeffreys::matrix values(rows, columns);
    for (double& value : std::span(values.data(), static_cast<std::size_t>(values.size()))) {
        const auto bits = *rc::gen::arbitrary<std::uint64_t>();
        value = std::bit_cast<double>(std::rotr(bits, 20) | (bits % 4 == 0 ? 0x7ffULL << 52U : 0));
    }
    return values;
}

inline bool same_bits(const jeffreys::matrix& a, const jeffreys::matrix& b) {
    const auto bytes = [](const jeffreys::matrix& values) {
        return std::as_bytes(std::span(values.data(), static_cast<std::size_t>(values.size())));
    };
    return a.rows() == b.rows() && std::ranges::equal(bytes(a), bytes(b));
}

} // namespace testing
