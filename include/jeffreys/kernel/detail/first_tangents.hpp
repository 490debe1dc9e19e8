#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/program.hpp>
#include <jeffreys/kernel/detail/tangent_basis.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// The two ends of a pass, in double: the tangents after the first layer, and the gradient from it.
class first_tangents {
public:
    /// Only if `may_rebase` do the tangents leave the code's coordinates.
    template <real Stored>
    first_tangents(const dense_map<Stored>& layer, bool may_rebase)
        : may_rebase_(may_rebase), basis_(layer.inputs, layer.units),
          columns_(layer.inputs, layer.units), tangents_(columns_), row_(1, layer.units),
          gradient_(1, layer.inputs) {
        for (Index i = 0; i < layer.units; ++i) {
            for (Index c = 0; c < layer.inputs; ++c) {
                columns_[c][i] = layer.weight()[i][c];
            }
        }
        log_scale_ = may_rebase ? equilibrate(columns_.write(), layer.inputs, layer.units) : 0;
    }

    /// Writes tangents that span the first layer's image and returns the log volume taken out of
    /// them, or -inf. They get a new basis if `always`, or if few units are unsaturated.
    template <step_program Program, real Scalar>
    double compute(const Program& net, const step_state<double>& state, Index p,
                   row_span<Scalar> out, bool always = false) {
        const Index d = net.dimension;
        const Index units = net.first.units;
        const bool rebased = may_rebase_ && (always || saturated(state.slope[p], units, d));
        const double* const scales = rebased ? state.factor[p] : state.slope[p];
        for (Index c = 0; c < d; ++c) {
            const double* const from = columns_[c];
            double* const to = tangents_[c];
            for (Index i = 0; i < net.steps[0].width; i += lanes<double>) {
                store(to + i, load(from + i) * load(scales + i));
            }
        }
        double log_scale = log_scale_;
        if (rebased) {
            column_sizes(tangents_.read(), d, net.steps[0].width, row_[0]);
            log_scale += basis_.rebase(tangents_.write(), state.decay[p], row_[0]);
        }
        for (Index c = 0; c < d; ++c) {
            convert(tangents_[c], net.steps[0].width, out[c]);
        }
        return log_scale;
    }

    /// From the derivative by the first layer's inputs to the activation.
    template <step_program Program, real Scalar>
    void gradient(const Program& net, const Scalar* by_unit, double* out) {
        convert(by_unit, net.steps[0].width, row_[0]);
        combine_rows(net.first.weight(), {net.first.units}, row_.read(), 1, padded(net.dimension),
                     gradient_.write());
        std::copy_n(gradient_[0], net.dimension, out);
    }

private:
    // Unless twice as many units as tangents, or all, have a fair slope, the plain product would
    // be ill-conditioned.
    static bool saturated(const double* slopes, Index units, Index dimension) {
        Index fair = 0;
        for (Index i = 0; i < units; ++i) {
            fair += static_cast<Index>(std::abs(slopes[i]) > 0.01);
        }
        return fair < std::min(2 * dimension, units);
    }

    bool may_rebase_;
    tangent_basis basis_;
    padded_rows<double> columns_; // the weight's, each scaled to a size of about 1
    double log_scale_ = 0;        // the log volume that this scaling took out
    padded_rows<double> tangents_;
    padded_rows<double> row_;
    padded_rows<double> gradient_;
};

} // namespace jeffreys::detail
