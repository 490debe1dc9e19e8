#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys {

struct coordinate_use {
    vector spread; ///< the standard deviation of each coordinate
    /// How far the output moves, in root mean square, when a coordinate is held at its mean.
    vector effect;
    std::vector<Index> unused; ///< the coordinates with under a twentieth of the largest effect
};

/// Which coordinates these codes use. The effects are those of up to 500 of them.
template <decoder Decoder, executor Executor = serial_executor>
coordinate_use measure_coordinate_use(const Decoder& map, const matrix_view& codes,
                                      const Executor& runner = {}) {
    detail::require(codes.rows() > 0, "the use of coordinates needs at least one code");
    const vector mean = codes.colwise().mean();
    const matrix points = detail::thin_samples(detail::borrowed_rows{codes}, 500);
    const auto decoded = [&](const matrix& rows) {
        return detail::rows_or_nan([&](const matrix_view& x) { return decode(map, x); }, rows,
                                   map.output_size());
    };
    matrix all_moves(codes.cols(), points.rows());
    const Index block = detail::block_rows(map.output_size());
    for (Index first = 0; first < points.rows(); first += block) {
        const matrix some = points.middleRows(first, std::min(block, points.rows() - first));
        const matrix outputs = decoded(some);
        runner.run(codes.cols(), [&](Index i, Index /*worker*/) {
            matrix held = some;
            held.col(i).setConstant(mean[i]);
            all_moves.row(i).segment(first, some.rows()) =
                (decoded(held) - outputs).rowwise().squaredNorm().transpose();
        });
    }
    coordinate_use use{vector(codes.cols()), vector(codes.cols()), {}};
    for (Index i = 0; i < codes.cols(); ++i) {
        const vector moves = all_moves.row(i);
        const auto solved = moves.array().isFinite();
        use.effect[i] =
            std::sqrt(solved.select(moves, 0).sum() / static_cast<double>(solved.count()));
        use.spread[i] = std::sqrt((codes.col(i).array() - mean[i]).square().mean());
    }
    for (Index i = 0; i < codes.cols(); ++i) {
        if ((use.effect.array() > 20 * use.effect[i]).any()) {
            use.unused.push_back(i);
        }
    }
    return use;
}

} // namespace jeffreys
