#pragma once

#include <jeffreys/io/npy.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// Refuses points of another size than the decoder takes, or that are not finite.
inline void check_points(const matrix& points, const std::string& name,
                         const std::vector<Index>& shape, Index dimension) {
    require(points.cols() == dimension, name, " has the shape ", shape_text(shape),
            ", but the decoder takes ", dimension, " inputs; give one point a row");
    for (Index i = 0; i < points.rows(); ++i) {
        require(points.row(i).allFinite(), name, ": row ", i,
                " has a NaN or an infinity; remove it");
    }
}

/// Points along the last axis. One axis alone is one point, or many of a single coordinate.
inline npy_array read_points(const std::filesystem::path& path, Index dimension) {
    npy_array points = read_npy(path);
    const std::vector<Index> stored = points.shape;
    if (stored.size() < 2) {
        const Index size = points.values.size();
        points.shape = dimension > 1 ? std::vector<Index>{1, size} : std::vector<Index>{size, 1};
        points.values.resize(points.shape[0], points.shape[1]);
    }
    check_points(points.values, path.string(), stored, dimension);
    return points;
}

} // namespace jeffreys::detail
