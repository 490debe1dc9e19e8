#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/leading_volume.hpp>
#include <jeffreys/model/user_function.hpp>

#include <algorithm>
#include <functional>
#include <utility>

namespace jeffreys {

/// A decoder whose calls cost much, however few their points: one in another framework, or on a
/// GPU. Both functions take points, one a row, and give a row for each. A row of Jacobians has
/// outputs x inputs numbers, row-major.
class batched_decoder {
public:
    using batch_function = std::function<matrix(const matrix_view& points)>;

    batched_decoder(Index inputs, Index outputs, batch_function function, batch_function jacobians,
                    const function_options& options = {})
        : inputs_(inputs), outputs_(outputs), function_(std::move(function)),
          jacobians_(std::move(jacobians)), accuracy_(options.accuracy) {
        detail::require(inputs > 0 && outputs > 0, "a decoder of ", inputs, " inputs and ", outputs,
                        " outputs; both must be positive");
    }

    Index input_size() const { return inputs_; }
    Index output_size() const { return outputs_; }
    double jacobian_accuracy() const { return accuracy_; }

    matrix outputs(const matrix_view& points) const { return call(function_, points, outputs_); }
    vector output(const vector_view& point) const { return outputs(point.transpose()).row(0); }

    linearization linearize(const vector_view& point) const {
        const matrix row = call(jacobians_, point.transpose(), outputs_ * inputs_);
        return {output(point), matrix::Map(row.data(), outputs_, inputs_)};
    }

    any_density volume_kernel() const;
    any_density leading_volume_kernel(Index rank) const;

private:
    struct volumes;

    matrix call(const batch_function& function, const matrix_view& points, Index width) const {
        detail::require_inputs(*this, points.cols());
        matrix rows = points.rows() > 0 ? function(points) : matrix(0, width);
        detail::require(rows.rows() == points.rows() && rows.cols() == width, "for ", points.rows(),
                        " points the decoder gave ", rows.rows(), " by ", rows.cols(),
                        " numbers; it must give ", width, " for each");
        return rows;
    }

    Index inputs_;
    Index outputs_;
    batch_function function_;
    batch_function jacobians_;
    double accuracy_;
};

struct batched_decoder::volumes {
    void values(const matrix_view& points, vector_ref found) const {
        const Index size = map.outputs_ * map.inputs_;
        const Index block = std::max<Index>((Index{1} << 23) / size, 1); // 64 MB of Jacobians
        for (Index first = 0; first < points.rows(); first += block) {
            const Index count = std::min(block, points.rows() - first);
            const matrix rows = map.call(map.jacobians_, points.middleRows(first, count), size);
            for (Index i = 0; i < count; ++i) {
                const matrix jacobian = matrix::Map(&rows(i, 0), map.outputs_, map.inputs_);
                found[first + i] = rank < map.inputs_ ? detail::leading_log_volume(jacobian, rank)
                                                      : detail::log_volume_of_jacobian(jacobian);
            }
        }
    }

    batched_decoder map;
    Index rank;
};

inline any_density batched_decoder::volume_kernel() const { return leading_volume_kernel(inputs_); }

inline any_density batched_decoder::leading_volume_kernel(Index rank) const {
    detail::require_enough_outputs(rank, outputs_);
    return volumes{*this, rank};
}

static_assert(batch_decoder<batched_decoder> && kernel_decoder<batched_decoder> &&
              inexact_decoder<batched_decoder>);

} // namespace jeffreys
