#pragma once

// How much further it is along a manifold than through the space around it.

#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// The length of the image of the straight line between two codes. Segments are halved until that
/// adds under 3%, and Richardson's rule adds the rest. NaN if the decoder fails on the line.
inline double line_length(const any_decoder& map, const vector& from, const vector& to) {
    const auto outputs = [&](const matrix_view& codes) { return decode(map, codes); };
    const Index block = block_rows(map.output_size());
    for (Index segments = 16;; segments *= 2) {
        double fine = 0;
        double coarse = 0;
        for (Index first = 0; first < segments; first += block) {
            matrix knots(std::min(block, segments - first) + 1, from.size());
            for (Index i = 0; i < knots.rows(); ++i) {
                knots.row(i) = from + static_cast<double>(first + i) /
                                          static_cast<double>(segments) * (to - from);
            }
            const matrix y = rows_or_nan(outputs, knots, map.output_size());
            for (Index i = 0; i + 2 < y.rows(); i += 2) {
                fine += (y.row(i + 1) - y.row(i)).norm() + (y.row(i + 2) - y.row(i + 1)).norm();
                coarse += (y.row(i + 2) - y.row(i)).norm();
            }
        }
        if (!(fine > 1.03 * coarse) || segments == 128) {
            return fine + (fine - coarse) / 3;
        }
    }
}

/// Samples from the two halves of a chain, with the distances between them.
struct sample_pairs {
    sample_pairs(const any_decoder& map, const samples_view& samples, Index count,
                 const executor_view& runner) {
        const matrix codes = thin_samples(samples, 2 * count);
        from = codes.topRows(codes.rows() / 2);
        to = codes.bottomRows(codes.rows() / 2).colwise().reverse(); // so walkers differ
        chords.resize(from.rows());
        lengths.resize(from.rows());
        runner.run(from.rows(), [&](Index i, Index /*worker*/) {
            matrix ends(2, codes.cols());
            ends << from.row(i), to.row(i);
            const matrix y = decode(map, ends);
            chords[i] = (y.row(1) - y.row(0)).norm();
            lengths[i] = line_length(map, from.row(i), to.row(i));
        });
    }

    /// Over the first pairs, but for those on whose line the decoder fails.
    estimate detour(Index count) const {
        const auto measured = lengths.head(count).array().isFinite();
        const vector along = measured.select(lengths.head(count), 0);
        const vector through = measured.select(chords.head(count), 0);
        const double ratio = along.sum() / through.sum();
        return {ratio, (along - ratio * through).norm() / through.sum()};
    }

    matrix from;
    matrix to;
    vector chords;
    vector lengths;
};

} // namespace jeffreys::detail
