#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/dot_rows.hpp>
#include <jeffreys/kernel/detail/first_tangents.hpp>
#include <jeffreys/kernel/detail/gram_factor.hpp>
#include <jeffreys/kernel/detail/output_selection.hpp>
#include <jeffreys/kernel/detail/precise_steps.hpp>
#include <jeffreys/kernel/detail/step_rows.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

namespace jeffreys::detail {

/// The log volume from plain products in the weights' precision, at the points where those can be
/// trusted. docs/density.md derives the bound on skipped outputs and the test of trust.
template <step_program Program>
class quick_volume {
    using scalar = typename Program::stored;

public:
    /// How many points share a trip through the weights. Each needs room for every unit's state.
    static Index group_size(const Program& net) {
        return std::clamp<Index>((Index{1} << 18) / net.widest, 2, Index{2} * dot_tile_height);
    }

    quick_volume(const Program& net, Index rank, double skip_tolerance)
        : rank_(rank), skip_tolerance_(skip_tolerance),
          start_(rank == net.dimension ? net.precise_end() : 0),
          states_(net, group_size(net), net.last),
          first_(net.first, rank == net.dimension && !net.undoes_saturation),
          tangents_(net, net.dimension + 1, net.last), outputs_(net.outputs),
          gram_(net.dimension, rank, net.outputs + 2 * spare_units), first_sizes_(net.dimension),
          variances_(net.steps.size(), 1), scores_(1, net.widest),
          gathered_(2, net.widest + spare_units) {
        if (start_ > 0) {
            precise_.emplace(net, start_, rank);
        }
    }

    /// Takes the room that `value` needs, and that of `gradient` if it is to follow.
    void prepare(const Program& net, bool for_gradient) {
        tangents_.keep(net, for_gradient);
        if (precise_) {
            precise_->prepare(net, for_gradient);
        }
        const bool pairs = std::ranges::any_of(
            net.steps, [](const auto& one) { return one.is_curved() && one.inputs.size() > 1; });
        const Index wanted = for_gradient && pairs ? 2 : for_gradient || skips(net) ? 1 : 0;
        while (std::ssize(whitened_) < wanted) {
            whitened_.emplace_back(rank_, net.widest + spare_units);
        }
    }

    /// Takes up to `group_size` points, to which the other calls refer by row.
    void load(const Program& net, row_span<const double> points, Index count) {
        states_.compute(net, points, count);
    }

    std::optional<double> value(const Program& net, Index p) {
        if (net.last == 0 || !(states_.first().largest_value[p] < largest_trusted_value)) {
            return std::nullopt;
        }
        const Index d = net.dimension;
        const double log_scale = first_steps(net, p);
        if (!(log_scale > -infinity)) {
            return log_scale;
        }
        for (Index c = 0; c < d; ++c) {
            first_sizes_[c] =
                dot(tangents_[start_][c], tangents_[start_][c], net.steps[start_].width);
        }
        double gain = 1; // of the squared length of a random vector, such as rounding noise
        double score = 0;
        for (Index k = start_ + 1; k <= net.last; ++k) {
            const auto& layer = net.steps[k];
            const auto& state = states_[k];
            const operands<scalar> in = states_.at(net, k, p, tangents_.of(layer.inputs), d);
            score = score_units(layer, state.slope[p], state.bend[p], scores_[0]);
            const double total = score * layer.variance(in, variances_);
            variances_[k] = total / static_cast<double>(layer.units);
            const double before = gain;
            gain = net.roles[k].cut ? total / static_cast<double>(net.steps[start_].units) : gain;
            if (!in_range(gain / before) || !in_range(gain) ||
                !(state.largest_value[p] < infinity) ||
                (layer.dense() != nullptr && layer.inputs[0] > 0 &&
                 !(states_[layer.inputs[0]].largest_value[p] < largest_trusted_value))) {
                return std::nullopt;
            }
            if (k < net.last || !skips(net)) {
                layer.forward(in, tangents_[k]);
                if (layer.function.type != activation::kind::linear) {
                    scale_columns(tangents_[k], d, state.slope[p], layer.width);
                }
            }
        }
        const double log_volume =
            skips(net) ? output_volume(net, p, score)
                       : gram_.factor(read_only(tangents_[net.last]), padded(net.outputs));
        return log_volume > -infinity && trusted(net, gain) ? std::optional(log_scale + log_volume)
                                                            : std::nullopt;
    }

    /// After a finite `value` at the same point. In coordinates where g = 1, the derivative of the
    /// log volume by J is J itself, and that is sent back through the steps. Its last row is the
    /// derivative by the values, and only that goes on where nothing earlier bends.
    void gradient(const Program& net, Index p, double* out) {
        pull_outputs(net, p);
        for (Index k = net.last; k > start_; --k) {
            const auto& layer = net.steps[k];
            if (k < net.last) {
                pull_activation(net, k, states_[k].slope[p], states_[k].bend[p]);
            }
            const Index first_row = net.roles[k].after_bend ? 0 : rank_;
            const Index count = rank_ + 1 - first_row;
            const auto cotangents = read_only(tangents_.shared(k).from(first_row));
            const sinks<scalar> to = tangents_.sinks_of(net, k, first_row);
            if (k == net.last && skips(net)) {
                combine_rows(layer.dense()->weight(), {outputs_.size(), outputs_.units().data()},
                             cotangents, count, padded(layer.dense()->inputs), to[0].rows);
                continue;
            }
            std::array<row_span<const scalar>, 2> inputs{};
            for (Index i = 0; layer.is_curved() && i < std::ssize(layer.inputs); ++i) {
                inputs[i] = whitened(net, layer.inputs[i], i);
            }
            layer.backward(states_.at(net, k, p, inputs, count), cotangents, to);
        }
        if (precise_) {
            const auto cotangents = read_only(tangents_.shared(start_));
            return precise_->gradient(net, gram_, cotangents, cotangents[rank_], out);
        }
        convert(states_.first().slope[p], net.steps[0].width, gathered_[0]);
        convert(states_.first().bend[p], net.steps[0].width, gathered_[1]);
        pull_activation(net, 0, gathered_[0], gathered_[1]);
        first_.gradient(net, tangents_.shared(0)[rank_], out);
    }

private:
    // Sums over larger values lose more than 1e-4 of a unit's input in float.
    static constexpr double largest_trusted_value = 1e3;

    // Far enough from underflow and overflow, in float.
    static bool in_range(double squared_size) {
        return squared_size > 1e-20 && squared_size < 1e20;
    }

    // Whether the outputs are chosen at each point, as those of a dense step can be.
    static bool skips(const Program& net) { return net.steps.back().dense() != nullptr; }

    // Writes the tangents after step `start_`, and returns the log volume taken out of them.
    double first_steps(const Program& net, Index p) {
        if (!precise_) {
            return first_.compute(net, states_.first(), p, tangents_[0]);
        }
        const double log_scale = precise_->advance(net, states_.point(p));
        for (Index c = 0; c < net.dimension; ++c) {
            convert(precise_->tangents()[c], net.steps[start_].width, tangents_[start_][c]);
        }
        return log_scale;
    }

    row_span<const scalar> whitened(const Program& net, Index k, Index place = 0) {
        gram_.whiten(read_only(tangents_[k]), net.steps[k].width, whitened_[place].write());
        return whitened_[place].read();
    }

    void pull_outputs(const Program& net, Index p) {
        const auto& state = states_[net.last];
        const row_span<scalar> cotangents = tangents_.shared(net.last);
        const Index width = skips(net) ? outputs_.size() : padded(net.outputs);
        gram_.whiten(read_only(tangents_[net.last]), width, cotangents);
        std::fill_n(cotangents[rank_], width, scalar{0});
        if (skips(net)) {
            outputs_.gather(state.bend[p], gathered_[1]);
        }
        pull_through_activation(cotangents, read_only(cotangents), rank_,
                                skips(net) ? gathered_[0] : state.slope[p],
                                skips(net) ? gathered_[1] : state.bend[p], width);
    }

    void pull_activation(const Program& net, Index k, const scalar* slopes, const scalar* bends) {
        const auto& layer = net.steps[k];
        const row_span<scalar> cotangents = tangents_.shared(k);
        if (net.roles[k].bends) {
            pull_through_activation(cotangents, whitened(net, k), rank_, slopes, bends,
                                    layer.width);
        } else if (layer.function.type != activation::kind::linear) {
            const Index first_row = net.roles[k].after_bend ? 0 : rank_;
            scale_columns(cotangents.from(first_row), rank_ + 1 - first_row, slopes, layer.width);
        }
    }

    // The skipped outputs would add at most (their total score) |L^-1 T|^2 / 2, with T the tangents
    // that enter the last step. The first choice guesses that norm, and the second knows it.
    double output_volume(const Program& net, Index p, double score) {
        const Index d = net.dimension;
        const auto& layer = *net.steps.back().dense();
        const Index source = net.steps.back().inputs[0];
        const auto inputs = read_only(tangents_[source]);
        const auto jacobian = tangents_[net.last];
        const auto add_outputs = [&](double squared_norm) {
            const Index done = outputs_.size();
            outputs_.extend(scores_[0], 2 * skip_tolerance_ / squared_norm);
            outputs_.gather(states_[net.last].slope[p], gathered_[0]);
            dot_rows(layer.weight(), outputs_.units().subspan(done), inputs, d,
                     padded(layer.inputs), jacobian.from(0, done));
            scale_columns(jacobian.from(0, done), d, gathered_[0] + done, outputs_.size() - done);
            return outputs_.size() > 0 ? gram_.factor(read_only(jacobian), outputs_.size())
                                       : -infinity;
        };
        outputs_.clear();
        const double log_volume = add_outputs(4 * static_cast<double>(d * layer.inputs) / score);
        if (log_volume == -infinity || outputs_.skipped() == 0) {
            return log_volume;
        }
        const auto white = whitened(net, source);
        double norm = 0;
        for (Index c = 0; c < rank_; ++c) {
            norm += dot(white[c], white[c], padded(layer.inputs));
        }
        if (!(norm < infinity)) {
            return -infinity;
        }
        return outputs_.skipped() * norm <= 2 * skip_tolerance_ ? log_volume : add_outputs(norm);
    }

    // Rounding errors grow by about `amplification` in the gradient, and by its root in the value.
    // Where only the outputs bend, the gradient pairs no hidden tangents, and has the root too.
    bool trusted(const Program& net, double gain) const {
        double amplification = 0;
        for (Index c = 0; c < std::ssize(first_sizes_); ++c) {
            const bool needed = rank_ == std::ssize(first_sizes_);
            if (needed && !(in_range(first_sizes_[c]) && in_range(gram_.diagonal(c)))) {
                return false;
            }
            amplification +=
                std::max(gram_.diagonal(c), gain * first_sizes_[c]) * gram_.inverse_diagonal(c);
        }
        return amplification < (net.roles.back().after_bend ? 1e5 : 1e9);
    }

    Index rank_;
    double skip_tolerance_;
    Index start_; // the last step in double
    unit_states<scalar> states_;
    first_tangents first_;
    std::optional<precise_steps<Program>> precise_;
    step_rows<scalar> tangents_; // of a last step that skips, the listed outputs
    output_selection<scalar> outputs_;
    gram_factor<scalar> gram_;
    std::vector<double> first_sizes_;
    std::vector<double> variances_; // of a unit's noise after each step
    padded_rows<scalar> scores_;
    padded_rows<scalar> gathered_; // slopes and bends
    std::vector<padded_rows<scalar>> whitened_;
};

} // namespace jeffreys::detail
