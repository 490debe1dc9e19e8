#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/dot_rows.hpp>
#include <jeffreys/kernel/detail/first_tangents.hpp>
#include <jeffreys/kernel/detail/gram_factor.hpp>
#include <jeffreys/kernel/detail/output_selection.hpp>
#include <jeffreys/kernel/detail/packed_network.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The log volume from plain products in Scalar, at the points where those can be trusted.
/// docs/density.md derives the bound on skipped outputs and the test of trust.
template <real Scalar>
class quick_volume {
public:
    /// How many points share a trip through the weights. Each needs room for every unit's state.
    static Index group_size(const packed_network<Scalar>& net) {
        return std::clamp<Index>((Index{1} << 18) / net.widest, 2, Index{2} * dot_tile_height);
    }

    quick_volume(const packed_network<Scalar>& net, double skip_tolerance)
        : skip_tolerance_(skip_tolerance), states_(net, group_size(net)), first_(net.first),
          outputs_(net.outputs), gram_(net.dimension, net.widest + lanes<float>),
          first_sizes_(net.dimension), scores_(1, net.widest),
          gathered_(2, net.widest + lanes<float>),
          whitened_(net.dimension + 1, net.widest + lanes<float>),
          cotangents_{whitened_, whitened_} {
        tangents_.emplace_back(net.dimension, net.first.units);
        for (const auto& layer : net.later) {
            tangents_.emplace_back(net.dimension, layer.width + lanes<float>);
        }
    }

    /// Takes up to `group_size` points, to which the other calls refer by row.
    void load(const packed_network<Scalar>& net, row_span<const double> points, Index count) {
        states_.compute(net, points, count);
    }

    std::optional<double> value(const packed_network<Scalar>& net, Index p) {
        if (net.later.empty() || !(states_.first().largest_value[p] < largest_trusted_value)) {
            return std::nullopt;
        }
        const Index d = net.dimension;
        const double log_scale = first_.compute(net, states_.first(), p, tangents_[0].write());
        if (log_scale == -infinity) {
            return log_scale;
        }
        for (Index c = 0; c < d; ++c) {
            first_sizes_[c] = dot(tangents_[0][c], tangents_[0][c], net.first.width);
        }
        double gain = 1; // of the squared length of a random vector, such as rounding noise
        for (std::size_t k = 0;; ++k) {
            const auto& layer = net.later[k];
            const auto& state = states_.later(k);
            const bool last = k + 1 == net.later.size();
            const double layer_gain =
                score_units(layer, state.slope[p], state.bend[p], scores_[0]) /
                static_cast<double>(layer.inputs);
            gain *= layer_gain;
            if (!in_range(layer_gain) || !in_range(gain) ||
                !(state.largest_value[p] < (last ? infinity : largest_trusted_value))) {
                return std::nullopt;
            }
            if (last) {
                const double log_volume = output_volume(net, p, layer_gain);
                return log_volume > -infinity && trusted(gain)
                           ? std::optional(log_scale + log_volume)
                           : std::nullopt;
            }
            layer.multiply(tangents_[k].read(), d, tangents_[k + 1].write());
            scale_columns(tangents_[k + 1].write(), d, state.slope[p], layer.width);
        }
    }

    /// After a finite `value` at the same point. In coordinates where g = 1, the derivative of the
    /// log volume by J is J itself, and that is sent back through the layers.
    void gradient(const packed_network<Scalar>& net, Index p, double* out) {
        const Index d = net.dimension;
        auto* here = &cotangents_[0];
        auto* below = &cotangents_[1];
        gram_.whiten(tangents_.back().read(), outputs_.size(), here->write());
        std::fill_n((*here)[d], outputs_.size(), Scalar{0});
        outputs_.gather(states_.later(net.later.size() - 1).bend[p], gathered_[1]);
        pull_through_activation(here->write(), here->read(), d, gathered_[0], gathered_[1],
                                outputs_.size());
        for (std::size_t k = net.later.size(); k-- > 0; std::swap(here, below)) {
            const auto& layer = net.later[k];
            const Index width = padded(layer.inputs);
            const auto units = k + 1 == net.later.size()
                                   ? row_choice{outputs_.size(), outputs_.units().data()}
                                   : row_choice{layer.units};
            combine_rows(layer.weight, units, here->read(), d + 1, width, below->write());
            gram_.whiten(tangents_[k].read(), width, whitened_.write());
            if (k == 0) {
                convert(states_.first().slope[p], width, gathered_[0]);
                convert(states_.first().bend[p], width, gathered_[1]);
            }
            pull_through_activation(below->write(), whitened_.read(), d,
                                    k == 0 ? gathered_[0] : states_.later(k - 1).slope[p],
                                    k == 0 ? gathered_[1] : states_.later(k - 1).bend[p], width);
        }
        first_.gradient(net, (*here)[d], out);
    }

private:
    // Sums over larger values lose more than 1e-4 of a unit's input in float.
    static constexpr double largest_trusted_value = 1e3;

    // Far enough from underflow and overflow, in float.
    static bool in_range(double squared_size) {
        return squared_size > 1e-20 && squared_size < 1e20;
    }

    // The skipped outputs would add at most (their total score) |L^-1 T|^2 / 2, with T the tangents
    // that enter the last layer. The first choice guesses that norm, and the second knows it.
    double output_volume(const packed_network<Scalar>& net, Index p, double layer_gain) {
        const Index d = net.dimension;
        const auto& layer = net.later.back();
        const auto inputs = tangents_[tangents_.size() - 2].read();
        const auto jacobian = tangents_.back().write();
        const auto add_outputs = [&](double squared_norm) {
            const Index done = outputs_.size();
            outputs_.extend(scores_[0], 2 * skip_tolerance_ / squared_norm);
            outputs_.gather(states_.later(net.later.size() - 1).slope[p], gathered_[0]);
            dot_rows(layer.weight, outputs_.units().subspan(done), inputs, d, padded(layer.inputs),
                     jacobian.from(0, done));
            scale_columns(jacobian.from(0, done), d, gathered_[0] + done, outputs_.size() - done);
            return outputs_.size() > 0 ? gram_.factor(tangents_.back().read(), outputs_.size())
                                       : -infinity;
        };
        outputs_.clear();
        const double log_volume = add_outputs(4 * static_cast<double>(d) / layer_gain);
        if (log_volume == -infinity || outputs_.skipped() == 0) {
            return log_volume;
        }
        gram_.whiten(inputs, padded(layer.inputs), whitened_.write());
        double norm = 0;
        for (Index c = 0; c < d; ++c) {
            norm += dot(whitened_[c], whitened_[c], padded(layer.inputs));
        }
        if (!(norm < infinity)) {
            return -infinity;
        }
        return outputs_.skipped() * norm <= 2 * skip_tolerance_ ? log_volume : add_outputs(norm);
    }

    // Rounding errors grow by about `amplification` in the gradient, and by its root in the value.
    bool trusted(double gain) const {
        double amplification = 0;
        for (Index c = 0; c < std::ssize(first_sizes_); ++c) {
            if (!in_range(first_sizes_[c]) || !in_range(gram_.diagonal(c))) {
                return false;
            }
            amplification +=
                std::max(gram_.diagonal(c), gain * first_sizes_[c]) * gram_.inverse_diagonal(c);
        }
        return amplification < 1e5;
    }

    double skip_tolerance_;
    unit_states<Scalar> states_;
    first_tangents first_;
    std::vector<padded_rows<Scalar>> tangents_; // after each layer; of the last, the listed outputs
    output_selection<Scalar> outputs_;
    gram_factor<Scalar> gram_;
    std::vector<double> first_sizes_;
    padded_rows<Scalar> scores_;
    padded_rows<Scalar> gathered_; // slopes and bends
    padded_rows<Scalar> whitened_;
    std::array<padded_rows<Scalar>, 2> cotangents_; // row d is the derivative by the units' values
};

} // namespace jeffreys::detail
