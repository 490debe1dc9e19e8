#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <exception>
#include <vector>

namespace jeffreys::detail {

/// J = Q R by Gram-Schmidt, whose least squares are stable (Bjorck 1967) where those of J' J would
/// lose a sloppy model's thin directions.
class tangent_frame {
public:
    explicit tangent_frame(const matrix& jacobian)
        : tangents_(jacobian.transpose()), triangle_(factor_rows(tangents_).transpose()) {}

    /// g^-1 J' change: the move in parameters whose output moves most nearly by `change`.
    vector solve(vector change) const {
        vector move = vector::Zero(tangents_.rows());
        remove_parts(tangents_, change, move.data());
        for (Index i = move.size(); i-- > 0;) {
            const Index later = move.size() - i - 1;
            move[i] =
                (move[i] - triangle_.row(i).tail(later).dot(move.tail(later))) / triangle_(i, i);
        }
        return move;
    }

    /// R v, whose lengths and angles are those of v in the metric.
    vector whiten(const vector_view& move) const { return triangle_.lazyProduct(move); }

    /// The eigenparameters, one a row and stiffest first, each as long as its singular value.
    matrix scaled_eigenparameters() const {
        matrix rows = triangle_;
        rotate_to_singular_vectors(rows);
        return rows;
    }

private:
    matrix tangents_; // Q'
    matrix triangle_; // R
};

/// Thrown through the integrator when the model cannot be evaluated.
struct geodesic_failure {};

/// x'' = -g^-1 J' (the second derivative of the output along x'), on the state (x, x').
template <curved_decoder Decoder>
struct geodesic_equation {
    using state = std::vector<double>;

    const Decoder& map;

    tangent_frame operator()(const state& now, state& rate, double /*length*/) const {
        interruption_point();
        const Index size = map.input_size();
        const auto point = vector::Map(now.data(), size);
        const auto velocity = vector::Map(now.data() + size, size);
        try {
            tangent_frame frame(map.linearize(point).jacobian);
            const vector acceleration = -frame.solve(map.second_derivative(point, velocity));
            if (acceleration.allFinite()) {
                vector::Map(rate.data(), 2 * size) << velocity, acceleration;
                return frame;
            }
        } catch (const std::exception& failure) {
            rethrow_unless_model_failed(failure);
            throw geodesic_failure{};
        }
        throw geodesic_failure{};
    }
};

} // namespace jeffreys::detail
