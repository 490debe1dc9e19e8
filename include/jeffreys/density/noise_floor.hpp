#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>

namespace jeffreys {

/// The error of the Jacobian at a point, relative to its largest singular value, as measured
/// against the decoder's `finer_linearization`. It is 0 for a decoder that has none.
template <decoder Decoder>
double jacobian_error(const Decoder& map, const vector_view& point) {
    const matrix right = detail::finer_or_empty(map, point).jacobian;
    if (right.size() == 0) {
        return 0;
    }
    const auto largest_singular_value = [](const matrix& jacobian) {
        matrix tangents = jacobian.transpose();
        detail::rotate_to_singular_vectors(tangents);
        return tangents.row(0).norm();
    };
    const matrix wrong = map.linearize(point).jacobian - right;
    if (!wrong.allFinite()) {
        return detail::not_a_number;
    }
    return wrong.isZero(0) ? 0 : largest_singular_value(wrong) / largest_singular_value(right);
}

namespace detail {

/// The stated accuracy, or the error measured at one of four points if that is larger.
template <inexact_decoder Decoder>
double checked_accuracy(const Decoder& map, const matrix& points) {
    double accuracy = map.jacobian_accuracy();
    for (Index i = 0; i < points.rows(); i += divide_up(points.rows(), 4)) {
        try {
            accuracy = std::fmax(accuracy, jacobian_error(map, points.row(i).transpose()));
        } catch (const std::exception& failure) { // of the finer solve
            rethrow_unless_model_failed(failure);
        }
    }
    return accuracy;
}

} // namespace detail

/// The share of samples whose smallest singular value is within ten times the Jacobian's error.
/// There the log volume is that of the noise, and too high. Looks at up to 2,000 samples; for a
/// costly decoder, at one in 200 of them, but at 32 or more.
/// With a rank, the last singular value within it counts as the smallest.
template <inexact_decoder Decoder, sample_source Source>
double noise_floor_share(const Decoder& map, const Source& samples, Index rank = 0) {
    detail::require(rank >= 0 && rank <= map.input_size(), "the rank is ", rank, "; give 1 to ",
                    map.input_size());
    detail::require(detail::sample_count(samples) > 0, "the noise floor needs at least one sample");
    const Index few = std::clamp<Index>(detail::sample_count(samples) / 200, 32, 2000);
    const matrix points = detail::thin_samples(samples, detail::is_costly(map) ? few : 2000);
    const double accuracy = detail::checked_accuracy(map, points);
    double at_floor = 0;
    for (Index i = 0; i < points.rows(); ++i) {
        matrix tangents = map.linearize(points.row(i).transpose()).jacobian.transpose();
        detail::rotate_to_singular_vectors(tangents);
        const double floor = 10 * accuracy * tangents.topRows(1).norm();
        at_floor += tangents.row((rank > 0 ? rank : tangents.rows()) - 1).norm() > floor ? 0 : 1;
    }
    return at_floor / static_cast<double>(points.rows());
}

} // namespace jeffreys
