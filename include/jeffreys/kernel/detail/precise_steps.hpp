#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/first_tangents.hpp>
#include <jeffreys/kernel/detail/gram_factor.hpp>
#include <jeffreys/kernel/detail/step_rows.hpp>
#include <jeffreys/kernel/detail/tangent_basis.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>

namespace jeffreys::detail {

/// Takes the tangents through the steps up to a cut, in double. They get a fresh basis there, and
/// at every cut that is dense or can saturate. A volume of lower rank allows no change of basis.
template <step_program Program>
class precise_steps {
public:
    precise_steps(const Program& net, Index end, Index rank)
        : end_(end), rank_(rank),
          probes_((net.is_dense_chain && !net.undoes_saturation) || rank < net.dimension ? 0 : 3),
          states_(net, 1, end),
          first_(net.first, rank == net.dimension && (end == 0 || !net.undoes_saturation)),
          tangents_(net, net.dimension + std::max<Index>(probes_, 1), end), sizes_(1, net.widest),
          magnitude_(1, net.widest), scratch_(net.dimension, net.widest_up_to(end)),
          ones_(1, net.widest) {
        for (Index k = 1; k <= end && rank == net.dimension; ++k) {
            const step_role& role = net.roles[k];
            if (k == end || (role.cut && !net.undoes_saturation &&
                             (role.bends || net.steps[k].dense() != nullptr))) {
                bases_.try_emplace(k, net.dimension, net.steps[k].units);
            }
        }
        std::fill_n(ones_[0], net.widest, 1.0);
    }

    void prepare(const Program& net, bool for_gradient) { tangents_.keep(net, for_gradient); }

    /// Returns the log volume that the new bases took out of the tangents, or -inf, or NaN where
    /// the decoder is undefined.
    double advance(const Program& net, const double* point) {
        states_.compute(net, {point, 0}, 1);
        for (Index k = 0; k <= end_; ++k) {
            const step_state<double>& state = k == 0 ? states_.first() : states_[k];
            if (std::isnan(state.largest_value[0])) {
                return state.undefined[0] ? not_a_number : -infinity;
            }
        }
        double log_scale = first_.compute(net, states_.first(), 0, tangents_[0], true);
        add_rounding(net, 0, true);
        for (Index k = 1; k <= end_ && log_scale > -infinity; ++k) {
            log_scale += take_step(net, k);
        }
        return log_scale;
    }

    row_span<const double> tangents() { return read_only(tangents_[end_]); }

    /// Room for the whitened tangents, until `gradient` has read them.
    row_span<double> scratch() { return scratch_.write(); }

    /// After a finite `advance`, from the derivatives by the tangents that `gram` has whitened, and
    /// from that by the values if there is one.
    template <real Scalar>
    void gradient(const Program& net, const gram_factor<Scalar>& gram,
                  row_span<const Scalar> whitened, const Scalar* by_value, double* out) {
        const Index d = net.dimension;
        const Index width = net.steps[end_].width;
        const row_span<double> last = tangents_.shared(end_);
        clear_columns(last, d + 1, 0, width);
        for (Index j = 0; j < rank_; ++j) {
            convert(whitened[j], width, sizes_[0]);
            for (Index c = 0; c < (rank_ < d ? d : j + 1); ++c) {
                add_multiple<double>(gram.whitening(j, c), sizes_[0], width, last[c]);
            }
        }
        if (by_value != nullptr) {
            convert(by_value, width, last[d]);
        }
        for (Index k = end_; k > 0; --k) {
            const auto& layer = net.steps[k];
            const row_span<double> cotangents = tangents_.shared(k);
            pull_values(net, k, states_[k]);
            const auto basis = bases_.find(k);
            if (basis != bases_.end()) {
                basis->second.pull_back(cotangents, scratch_.write());
            }
            scale_columns(cotangents, d,
                          basis != bases_.end() ? states_[k].factor[0] : states_[k].slope[0],
                          layer.width);
            layer.backward(states_.at(net, k, 0, tangents_.of(layer.inputs), d + 1),
                           read_only(cotangents), tangents_.sinks_of(net, k));
        }
        pull_values(net, 0, states_.first());
        first_.gradient(net, tangents_.shared(0)[d], out);
    }

private:
    double take_step(const Program& net, Index k) {
        const Index d = net.dimension;
        const auto& layer = net.steps[k];
        const auto& state = states_[k];
        const operands<double> in = states_.at(net, k, 0, tangents_.of(layer.inputs), d + probes_);
        layer.forward(in, tangents_[k]);
        const auto basis = bases_.find(k);
        if (basis == bases_.end()) {
            scale_columns(tangents_[k], d + probes_, state.slope[0], layer.width);
            add_rounding(net, k, false);
            return 0;
        }
        if (probes_ > 0) {
            column_sizes(read_only(tangents_[k]), d + probes_, layer.width, magnitude_[0]);
        } else {
            measure_terms(*layer.dense(), in.rows[0], d);
        }
        for (Index i = 0; i < layer.units; ++i) {
            magnitude_[0][i] *= std::abs(state.factor[0][i]);
        }
        scale_columns(tangents_[k], d, state.factor[0], layer.width);
        const double log_scale = basis->second.rebase(tangents_[k], state.decay[0], magnitude_[0]);
        add_rounding(net, k, true);
        return log_scale;
    }

    // The probes are further rows that take on noise of each unit's own size at every step. So at
    // a later step they have the size of the terms that its tangents were summed from.
    void add_rounding(const Program& net, Index k, bool afresh) {
        if (probes_ == 0) {
            return;
        }
        const Index d = net.dimension;
        const row_span<double> rows = tangents_[k];
        column_sizes(read_only(rows), d, net.steps[k].width, sizes_[0]);
        clear_columns(rows.from(d), afresh ? probes_ : 0, 0, net.steps[k].width);
        auto bits = static_cast<std::uint64_t>(k);
        for (Index c = d; c < d + probes_; ++c) {
            for (Index i = 0; i < net.steps[k].units; ++i) {
                bits = bits * 6364136223846793005U + 1442695040888963407U; // Knuth's generator
                rows[c][i] += sizes_[0][i] * (static_cast<double>(bits >> 40U) * 0x1p-21 - 4);
            }
        }
    }

    // For a dense step the size of the terms is known exactly.
    void measure_terms(const dense_map<typename Program::stored>& layer,
                       row_span<const double> tangents, Index d) {
        column_sizes(tangents, d, padded(layer.inputs), sizes_[0]);
        for (Index i = 0; i < layer.units; ++i) {
            pack<double> sum{};
            for (Index k = 0; k < layer.inputs; k += lanes<double>) {
                sum +=
                    absolute<double>(load_as<double>(layer.weight()[i] + k)) * load(sizes_[0] + k);
            }
            magnitude_[0][i] = sum_of_lanes<double>(sum);
        }
    }

    // Takes row d, the derivative by the values, through the activation.
    void pull_values(const Program& net, Index k, const step_state<double>& state) {
        const Index d = net.dimension;
        const Index width = net.steps[k].width;
        scale_columns(tangents_.shared(k).from(d), 1, state.slope[0], width);
        if (net.roles[k].bends) {
            pull_through_activation(tangents_.shared(k), read_only(tangents_[k]), d, ones_[0],
                                    state.bend[0], width);
        }
    }

    Index end_;
    Index rank_;
    Index probes_;
    unit_states<double> states_;
    first_tangents first_;
    step_rows<double> tangents_;
    std::map<Index, tangent_basis> bases_; // by step
    padded_rows<double> sizes_;
    padded_rows<double> magnitude_;
    padded_rows<double> scratch_;
    padded_rows<double> ones_;
};

} // namespace jeffreys::detail
