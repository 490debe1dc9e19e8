#pragma once

#include <jeffreys/io/npy.hpp>

#include <algorithm>
#include <span>

namespace jeffreys {

JEFFREYS_INLINE npy_reader::npy_reader(const std::filesystem::path& path)
    : file_(path), layout_(detail::read_npy_layout(file_)) {
    const Index needed = layout_.offset + detail::product(shape()) * detail::bytes_per(type());
    file_.require(needed <= file_.size(), "the file is truncated: the shape ",
                  detail::shape_text(shape()), " needs ", needed, " bytes, and it has ",
                  file_.size(), "; copy or write it again");
}

JEFFREYS_INLINE npy_reader detail::open_whole_rows(const std::filesystem::path& path) {
    const input_file file(path);
    npy_layout layout = read_npy_layout(file);
    std::vector<Index>& shape = layout.shape;
    if (const Index bytes = product(shape) * bytes_per(layout.type);
        bytes > 0 && !shape.empty() && !layout.fortran_order) {
        shape[0] = std::min(shape[0], (file.size() - layout.offset) / (bytes / shape[0]));
    }
    return {file, std::move(layout)};
}

JEFFREYS_INLINE matrix npy_reader::read(Index first, Index count) const {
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

JEFFREYS_INLINE npy_array read_npy(const std::filesystem::path& path) {
    const npy_reader reader(path);
    npy_array array{reader.shape(), reader.read(0, reader.rows())};
    const auto [rows, columns] = detail::matrix_shape(array.shape);
    array.values.resize(rows, columns); // the size is unchanged, so the values stay
    return array;
}

JEFFREYS_INLINE void write_npy(const std::filesystem::path& path, const matrix_view& values,
                               std::vector<Index> shape) {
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
