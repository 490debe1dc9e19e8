#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/kernel/detail/chord_kernel.hpp>
#include <jeffreys/model/any_decoder.hpp>

#include <algorithm>
#include <exception>
#include <utility>

namespace jeffreys::detail {

inline linearization linearize_or_nan(const any_decoder& map, const vector_view& point) {
    interruption_point();
    try {
        return map.linearize(point);
    } catch (const std::exception& failure) {
        rethrow_unless_model_failed(failure);
        return {vector::Constant(map.output_size(), not_a_number),
                matrix::Constant(map.output_size(), map.input_size(), not_a_number)};
    }
}

/// A decoder's chords, for one thread: by its kernel while that is precise enough, or else by its
/// outputs and Jacobians in double. Where it fails they are NaN.
class chords {
public:
    explicit chords(const any_decoder& map) : map_(map), kernel_(map.path_kernel()) {}

    /// Returns to the kernel.
    void reset() {
        rounding_ = 0;
        precise_ = !kernel_;
    }

    /// The same for a new path, at whose ends it measures the kernel's rounding.
    void begin(const matrix& knots) {
        reset();
        for (const Index i : {Index{0}, knots.rows() - 1}) {
            if (!precise_) {
                const vector quick = map_.outputs(knots.row(i)).row(0);
                const vector exact = map_.output(knots.row(i));
                rounding_ += (quick - exact).norm() / 2;
                precise_ = !(exact.norm() < 1e12); // the squares must fit in a float
            }
        }
    }

    /// Leaves the kernel if its rounding would show in chords of this size. Says whether it has.
    bool resolve(double chord, double tolerance) {
        const bool before = precise_;
        precise_ = precise_ || !(rounding_ < 2 * tolerance * chord && chord > 1e-12);
        return precise_ != before;
    }

    bool smooth() const { return map_.smooth(); }

    /// Of a metric, relative to its diagonal.
    double metric_rounding() const { return precise_ ? 1e-13 : 2e-6; }

    vector lengths(const matrix& knots) {
        chord_terms terms{vector(knots.rows() - 1), {}, {}, {}};
        evaluate(knots, {}, terms);
        return terms.squares.cwiseSqrt();
    }

    chord_terms derivatives(const matrix& knots, const vector& weights, bool with_metrics) {
        const Index d = knots.cols();
        const Index rows = with_metrics ? d : 0;
        chord_terms terms{vector(weights.size()), matrix(knots.rows(), d),
                          matrix(knots.rows() * rows, d), matrix(weights.size() * rows, d)};
        evaluate(knots, weights, terms);
        return terms;
    }

private:
    void evaluate(const matrix& knots, const vector& weights, chord_terms& terms) {
        if (!precise_) {
            return kernel_(knots, weights, terms);
        }
        const Index d = knots.cols();
        terms.gradient.setZero();
        linearization before;
        matrix tangents_before;
        for (Index i = 0; i < knots.rows(); ++i) {
            linearization at = weights.size() > 0
                                   ? linearize_or_nan(map_, knots.row(i))
                                   : linearization{output_or_nan(map_, knots.row(i)), {}};
            matrix tangents = at.jacobian.transpose();
            if (terms.metrics.size() > 0) {
                terms.metrics.middleRows(i * d, d) = multiply(tangents, at.jacobian);
                if (i > 0) {
                    terms.couplings.middleRows(i * d - d, d) =
                        multiply(tangents_before, at.jacobian);
                }
            }
            if (i > 0) {
                const vector chord = at.output - before.output;
                terms.squares[i - 1] = chord.squaredNorm();
                for (Index c = 0; c < tangents.rows(); ++c) {
                    terms.gradient(i, c) += 2 * weights[i - 1] * tangents.row(c).dot(chord);
                    terms.gradient(i - 1, c) -=
                        2 * weights[i - 1] * tangents_before.row(c).dot(chord);
                }
            }
            before = std::move(at);
            tangents_before = std::move(tangents);
        }
    }

    any_decoder map_;
    chord_kernel kernel_;
    double rounding_ = 0;
    bool precise_ = !kernel_;
};

} // namespace jeffreys::detail
