#pragma once

// What the writers of a run's geometry/ folder share. docs/report.md lists its files.

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/layers.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/nearest_decoded.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>
#include <jeffreys/statistics/detail/wide_rows.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Arrays, and then the JSON file that describes them. That file goes first and comes back last,
/// so it never describes the arrays of another time.
class described_arrays {
public:
    described_arrays(const std::filesystem::path& part, const std::string& name)
        : folder_(part.parent_path()), prefix_(part.filename().string() + '/'),
          description_(prefix_ + name + ".json") {
        folder_.require_free(description_);
        folder_.remove(description_);
    }

    void put(const std::string& name, const matrix_view& values,
             const std::vector<Index>& shape = {}) const {
        folder_.write_array(prefix_ + name + ".npy", values, shape);
    }

    void put_list(const std::string& name, const vector& values) const {
        put(name, values.transpose(), {values.size()});
    }

    void finish(json description) const {
        description["format_version"] = 1;
        folder_.write(description_,
                      [&](const std::filesystem::path& path) { write_json(path, description); });
    }

private:
    output_folder folder_;
    std::string prefix_;
    std::string description_;
};

/// The first `count` columns, with zeros for those that are lacking.
inline matrix leading_columns(const matrix& values, Index count) {
    matrix padded = matrix::Zero(values.rows(), count);
    const Index shared = std::min(count, values.cols());
    padded.leftCols(shared) = values.leftCols(shared);
    return padded;
}

inline matrix finite_rows(matrix values) {
    Index count = 0;
    for (Index i = 0; i < values.rows(); ++i) {
        if (values.row(i).allFinite()) {
            values.row(count++) = values.row(i);
        }
    }
    values.conservativeResize(count, Eigen::NoChange);
    return values;
}

/// The values of codes at a layer of this size, with a row of NaN where it fails.
inline matrix layer_values(const layer_view& layer, const matrix& codes, Index size,
                           const executor_view& runner) {
    matrix values(codes.rows(), size);
    for_row_blocks(runner, codes.rows(), size, [&](Index first, Index count) {
        values.middleRows(first, count) =
            rows_or_nan(layer.map, codes.middleRows(first, count), size);
    });
    return values;
}

/// Where codes fall on the first axes of a layer.
inline matrix project_codes(const layer_view& layer, const manifold_widths& widths,
                            const matrix& codes, Index axes, const executor_view& runner) {
    const Index size = widths.mean.size();
    const auto leading = widths.axes.topRows(std::min(axes, widths.axes.rows()));
    matrix positions(codes.rows(), axes);
    for_row_blocks(runner, codes.rows(), size, [&](Index first, Index count) {
        const matrix values = rows_or_nan(layer.map, codes.middleRows(first, count), size);
        positions.middleRows(first, count) =
            leading_columns(project_rows(leading, values, widths.mean).transpose(), axes);
    });
    return positions;
}

/// A curve has one width, but its picture needs the plane in which it bends.
inline manifold_widths with_two_axes(const layer_view& layer, const samples_view& samples,
                                     const manifold_widths& widths, const executor_view& runner) {
    return widths.axes.rows() > 1 ? widths
                                  : find_principal_axes(point_set(thin_samples(samples, 50'000)),
                                                        layer.map, {.count = 2}, runner);
}

inline matrix some_rows(const matrix& rows, Index limit) {
    const matrix_view view = rows;
    return thin_samples(borrowed_rows{view}, limit);
}

/// The code whose value at this layer is nearest to `target`.
inline vector nearest_code(const layer_view& layer, const matrix& codes, const vector& target,
                           const executor_view& runner) {
    const auto nearest = nearest_decoded(layer.map, codes, target.transpose(), runner);
    return codes.row(nearest.front());
}

} // namespace jeffreys::detail
