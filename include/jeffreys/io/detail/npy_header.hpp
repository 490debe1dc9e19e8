#pragma once

// The header of NumPy's format (numpy.lib.format), versions 1 to 3: a magic string, a length, and a
// Python dictionary of 'descr', 'fortran_order' and 'shape'.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>

#include <bit>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr Index max_npy_header_bytes = 65'535;

struct npy_layout {
    std::vector<Index> shape;
    number_type type = number_type::f64;
    std::endian order = std::endian::little;
    bool fortran_order = false;
    Index offset = 0; // of the first number
};

/// The header for float64 in C order. Its length does not change as the first axis grows.
std::string npy_header(const std::vector<Index>& shape);

npy_layout read_npy_layout(const input_file& file);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/npy_header.ipp>
#endif
