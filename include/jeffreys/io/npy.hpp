#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/file.hpp>
#include <jeffreys/io/npy_header.hpp>
#include <jeffreys/io/stored_numbers.hpp>

#include <algorithm>
#include <filesystem>
#include <span>
#include <vector>

namespace jeffreys {

struct npy_array {
    std::vector<Index> shape;
    matrix values; ///< the last axis as columns and the others as rows; a 1-d array is one column
};

/// Reads parts of an npy file of any real number type, in either order of bytes and of axes.
/// Bytes past the declared shape are ignored, so a file may be read while it is appended to.
class npy_reader {
public:
    explicit npy_reader(const std::filesystem::path& path)
        : file_(path), layout_(detail::read_npy_layout(file_)) {
        const Index needed = layout_.offset + detail::product(shape()) * detail::bytes_per(type());
        file_.require(needed <= file_.size(), "the file is truncated: the shape ",
                      detail::shape_text(shape()), " needs ", needed, " bytes, and it has ",
                      file_.size(), "; copy or write it again");
    }

    const std::vector<Index>& shape() const { return layout_.shape; }
    number_type type() const { return layout_.type; }

    /// The length of the first axis.
    Index rows() const { return shape().empty() ? 1 : shape()[0]; }

    /// `count` entries of the first axis, each flattened into a row in C order.
    matrix read(Index first, Index count) const {
        file_.require(first >= 0 && count >= 0 && count <= rows() - first, count, " rows from row ",
                      first, " on were asked for, but it has ", rows());
        const auto inner = std::span(shape()).subspan(shape().empty() ? 0 : 1);
        const Index width = detail::product(inner);
        matrix values = detail::allocate_values(count, width, file_.name());
        if (!layout_.fortran_order) {
            read_numbers(first * width, count * width, values.data(), 1);
            return values;
        }
        for (Index column = 0; column < width && count > 0; ++column) {
            Index rest = column;
            Index stored_column = 0; // the same index, with the first axis running fastest
            for (auto axis = inner.size(); axis-- > 0;) {
                stored_column = stored_column * inner[axis] + rest % inner[axis];
                rest /= inner[axis];
            }
            read_numbers(stored_column * rows() + first, count, values.data() + column, width);
        }
        return values;
    }

private:
    void read_numbers(Index first, Index count, double* out, Index stride) const {
        detail::read_numbers(file_, layout_.offset + first * detail::bytes_per(type()), count,
                             type(), layout_.order, out, stride);
    }

    detail::input_file file_;
    detail::npy_layout layout_;
};

inline npy_array read_npy(const std::filesystem::path& path) {
    const npy_reader reader(path);
    npy_array array{reader.shape(), reader.read(0, reader.rows())};
    const auto [rows, columns] = detail::matrix_shape(array.shape);
    array.values.resize(rows, columns); // the size is unchanged, so the values stay
    return array;
}

/// Writes float64 in C order, and renames it into place. The default shape is rows by columns.
inline void write_npy(const std::filesystem::path& path, const matrix_view& values,
                      std::vector<Index> shape = {}) {
    if (shape.empty()) {
        shape = {values.rows(), values.cols()};
    }
    detail::check_shape(shape, path.string());
    detail::require(detail::product(shape) == values.size(), "cannot write ", path.string(), ": ",
                    values.size(), " values do not fill the shape ", detail::shape_text(shape));
    detail::replacement_file file(path);
    file.write(detail::npy_header(shape));
    const Index block = 1 + (Index{1} << 16) / (1 + values.cols());
    for (Index first = 0; first < values.rows(); first += block) {
        file.write(detail::encode_numbers(
            values.middleRows(first, std::min(block, values.rows() - first)), number_type::f64));
    }
    file.commit();
}

} // namespace jeffreys
