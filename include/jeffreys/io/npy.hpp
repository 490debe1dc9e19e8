#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/npy_header.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>

#include <filesystem>
#include <utility>
#include <vector>

namespace jeffreys {

class npy_reader;

namespace detail {

/// Takes the rows that are whole, where a crash has left fewer than the header counts.
npy_reader open_whole_rows(const std::filesystem::path& path);

} // namespace detail

struct npy_array {
    std::vector<Index> shape;
    matrix values; ///< the last axis as columns and the others as rows; a 1-d array is one column
};

/// Reads parts of an npy file of any real number type, in either order of bytes and of axes.
/// Bytes past the declared shape are ignored, so a file may be read while it is appended to.
class npy_reader {
public:
    explicit npy_reader(const std::filesystem::path& path);

    const std::vector<Index>& shape() const { return layout_.shape; }
    number_type type() const { return layout_.type; }

    /// The length of the first axis.
    Index rows() const { return shape().empty() ? 1 : shape()[0]; }

    /// `count` entries of the first axis, each flattened into a row in C order.
    matrix read(Index first, Index count) const;

private:
    friend npy_reader detail::open_whole_rows(const std::filesystem::path& path);

    npy_reader(detail::input_file file, detail::npy_layout layout)
        : file_(std::move(file)), layout_(std::move(layout)) {}

    void read_numbers(Index first, Index count, double* out, Index stride) const {
        detail::read_numbers(file_, layout_.offset + first * detail::bytes_per(type()), count,
                             type(), layout_.order, out, stride);
    }

    detail::input_file file_;
    detail::npy_layout layout_;
};

npy_array read_npy(const std::filesystem::path& path);

/// Writes float64 in C order, and renames it into place. The default shape is rows by columns.
void write_npy(const std::filesystem::path& path, const matrix_view& values,
               std::vector<Index> shape = {});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/npy.ipp>
#endif
