#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/first_tangents.hpp>
#include <jeffreys/kernel/detail/gram_factor.hpp>
#include <jeffreys/kernel/detail/packed_network.hpp>
#include <jeffreys/kernel/detail/tangent_basis.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The log volume at any point: in double, with a fresh basis of the tangents after every layer.
template <real Stored>
class careful_volume {
public:
    explicit careful_volume(const packed_network<Stored>& net)
        : states_(net, 1), first_(net.first), gram_(net.dimension, net.widest),
          sizes_(1, net.widest), magnitude_(1, net.widest),
          cotangents_(net.dimension + 1, net.widest), scratch_(cotangents_), ones_(1, net.widest) {
        tangents_.emplace_back(net.dimension, net.first.units);
        for (const auto& layer : net.later) {
            tangents_.emplace_back(net.dimension, layer.units);
            bases_.emplace_back(net.dimension, layer.units);
        }
        std::fill_n(ones_[0], net.widest, 1.0);
    }

    double value(const packed_network<Stored>& net, const double* point) {
        if (std::any_of(point, point + net.dimension, [](double x) { return std::isnan(x); })) {
            return not_a_number;
        }
        states_.compute(net, {point, 0}, 1);
        if (std::isnan(states_.first().largest_value[0])) {
            return -infinity;
        }
        const Index d = net.dimension;
        double log_scale = first_.compute(net, states_.first(), 0, tangents_[0].write(), true);
        for (std::size_t k = 0; k < net.later.size(); ++k) {
            const auto& layer = net.later[k];
            const auto& state = states_.later(k);
            if (log_scale == -infinity || std::isnan(state.largest_value[0])) {
                return -infinity;
            }
            measure_terms(layer, tangents_[k], d, state.factor[0]);
            layer.multiply(tangents_[k].read(), d, tangents_[k + 1].write());
            scale_columns(tangents_[k + 1].write(), d, state.factor[0], layer.width);
            log_scale += bases_[k].rebase(tangents_[k + 1].write(), state.decay[0], magnitude_[0]);
        }
        return log_scale == -infinity
                   ? log_scale
                   : log_scale + gram_.factor(tangents_.back().read(), padded(net.outputs));
    }

    /// After a finite `value`.
    void gradient(const packed_network<Stored>& net, double* out) {
        const Index d = net.dimension;
        const Index width = padded(net.outputs);
        gram_.whiten(tangents_.back().read(), width, scratch_.write());
        for (Index c = 0; c <= d; ++c) { // g^-1 T, and zeros in row d
            std::fill_n(cotangents_[c], width, 0.0);
            for (Index j = c; j < d; ++j) {
                add_multiple(gram_.whitening(j, c), scratch_[j], width, cotangents_[c]);
            }
        }
        for (std::size_t k = net.later.size(); k-- > 0;) {
            const auto& layer = net.later[k];
            const auto& state = states_.later(k);
            pull_values(state, tangents_[k + 1], d, layer.width);
            bases_[k].pull_back(cotangents_.write(), scratch_.write());
            scale_columns(cotangents_.write(), d, state.factor[0], layer.width);
            combine_rows(layer.weight, {layer.units}, cotangents_.read(), d + 1,
                         padded(layer.inputs), scratch_.write());
            std::swap(cotangents_, scratch_);
        }
        pull_values(states_.first(), tangents_[0], d, net.first.width);
        first_.gradient(net, cotangents_[d], out);
    }

private:
    // The total size of the terms in each unit's sums.
    void measure_terms(const packed_layer<Stored>& layer, const padded_rows<double>& tangents,
                       Index d, const double* factors) {
        column_sizes(tangents.read(), d, padded(layer.inputs), sizes_[0]);
        for (Index i = 0; i < layer.units; ++i) {
            pack<double> sum{};
            for (Index k = 0; k < layer.inputs; k += lanes<double>) {
                sum += absolute<double>(load_as<double>(layer.weight[i] + k)) * load(sizes_[0] + k);
            }
            magnitude_[0][i] = std::abs(factors[i]) * sum_of_lanes<double>(sum);
        }
    }

    // Takes row d through the activation. The tangents' rows go through their basis instead.
    void pull_values(const layer_state<double>& state, const padded_rows<double>& tangents, Index d,
                     Index width) {
        scale_columns(cotangents_.write().from(d), 1, state.slope[0], width);
        pull_through_activation(cotangents_.write(), tangents.read(), d, ones_[0], state.bend[0],
                                width);
    }

    unit_states<double> states_;
    first_tangents first_;
    std::vector<padded_rows<double>> tangents_; // after each layer
    std::vector<tangent_basis> bases_;          // of each layer but the first
    gram_factor<double> gram_;
    padded_rows<double> sizes_;
    padded_rows<double> magnitude_;
    padded_rows<double> cotangents_; // row d is the derivative by the units' values
    padded_rows<double> scratch_;
    padded_rows<double> ones_;
};

} // namespace jeffreys::detail
