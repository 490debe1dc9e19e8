#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/kernel/detail/chord_kernel.hpp>
#include <jeffreys/kernel/detail/flush_denormals.hpp>
#include <jeffreys/kernel/detail/step_rows.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// A chord_kernel in the weights' precision. A knot's gradient takes one plain pass each way. It
/// needs the next knot's output, so two groups of knots are held at a time.
template <step_program Program>
class chord_passes {
    using scalar = typename Program::stored;

public:
    explicit chord_passes(std::shared_ptr<const Program> net)
        : net_(std::move(net)), width_(padded(net_->outputs)),
          group_(std::clamp<Index>((Index{1} << 17) / net_->widest, 3, 12)),
          states_{unit_states<scalar>(*net_, group_, net_->last),
                  unit_states<scalar>(*net_, group_, net_->last)},
          rows_(*net_, std::max(group_, net_->dimension), net_->last), chord_(2, width_),
          earlier_(net_->dimension, width_), products_(net_->dimension, net_->dimension),
          first_(group_, net_->first.units), gradient_(group_, net_->dimension) {
        for (Index c = 0; c < 4 * divide_up(net_->dimension, 4); ++c) {
            tangents_.push_back(std::min(c, net_->dimension - 1));
        }
    }

    void operator()(const matrix& knots, const vector& weights, chord_terms& terms) {
        const flush_denormals mode;
        const auto size_at = [&](Index first) { return std::min(group_, knots.rows() - first); };
        std::fill_n(chord_[1], width_, scalar{0});
        states_[0].compute(*net_, {knots.data(), knots.cols()}, size_at(0));
        for (Index first = 0; first < knots.rows(); first += group_) {
            unit_states<scalar>& now = states_[first / group_ % 2];
            unit_states<scalar>& next = states_[1 - first / group_ % 2];
            const Index count = size_at(first);
            if (first + count < knots.rows()) {
                next.compute(*net_, {&knots(first + count, 0), knots.cols()},
                             size_at(first + count));
            }
            for (Index p = 0; p < count; ++p) {
                interruption_point();
                const Index i = first + p;
                const bool is_last = i + 1 == knots.rows();
                const scalar* const output = now[net_->last].value[p];
                const double square = stretch(output,
                                              is_last         ? output
                                              : p + 1 < count ? now[net_->last].value[p + 1]
                                                              : next[net_->last].value[0],
                                              is_last || weights.size() == 0 ? 0 : weights[i], p);
                if (!is_last) {
                    terms.squares[i] = square;
                }
            }
            if (terms.gradient.size() > 0) {
                pull_back(now, count, span_of(terms.gradient).from(first));
            }
            for (Index p = 0; terms.metrics.size() > 0 && p < count; ++p) {
                interruption_point();
                multiply_jacobians(now, p, first + p, terms);
            }
        }
    }

private:
    // Returns a chord's square. The knot's cotangent is the earlier chord's pull less this one's.
    double stretch(const scalar* from, const scalar* to, double weight, Index p) {
        scalar* const cotangent = rows_[net_->last][p];
        for (Index i = 0; i < width_; i += lanes<scalar>) {
            const pack<scalar> chord = load(to + i) - load(from + i);
            const pack<scalar> pull = static_cast<scalar>(2 * weight) * chord;
            store(cotangent + i, load(chord_[1] + i) - pull);
            store(chord_[0] + i, chord);
            store(chord_[1] + i, pull);
        }
        return dot(chord_[0], chord_[0], width_);
    }

    void pull_back(unit_states<scalar>& states, Index count, row_span<double> out) {
        const Program& net = *net_;
        for (Index k = net.last; k > 0; --k) {
            const auto& layer = net.steps[k];
            for (Index p = 0; p < count; ++p) {
                scale_columns(rows_[k].from(p), 1, states[k].slope[p], layer.width);
            }
            const Index together = layer.is_curved() || layer.memo_size() > 0 ? 1 : count;
            for (Index p = 0; p < count; p += together) {
                layer.backward(states.at(net, k, p, {}, together), read_only(rows_[k].from(p)),
                               rows_.sinks_of(net, k, p));
            }
        }
        for (Index p = 0; p < count; ++p) {
            convert(rows_[0][p], net.steps[0].width, first_[p]);
            scale_columns(first_.write().from(p), 1, states.first().slope[p], net.steps[0].width);
        }
        combine_rows(net.first.weight(), {net.first.units}, first_.read(), count,
                     padded(net.dimension), gradient_.write());
        copy_block(gradient_.read(), count, net.dimension, out);
    }

    void multiply_jacobians(unit_states<scalar>& states, Index p, Index knot, chord_terms& terms) {
        const Program& net = *net_;
        const Index d = net.dimension;
        const row_span<scalar> start = rows_[0];
        clear_columns(start, d, net.first.units, net.steps[0].width);
        for (Index i = 0; i < net.first.units; ++i) {
            const double slope = states.first().slope[p][i];
            for (Index c = 0; c < d; ++c) {
                start[c][i] = static_cast<scalar>(slope * net.first.weight()[i][c]);
            }
        }
        for (Index k = 1; k <= net.last; ++k) {
            const auto& layer = net.steps[k];
            layer.forward(states.at(net, k, p, rows_.of(layer.inputs), d), rows_[k]);
            scale_columns(rows_[k], d, states[k].slope[p], layer.width);
        }
        const auto jacobian = read_only(rows_[net.last]);
        const auto pair_with = [&](row_span<const scalar> left, matrix& blocks, Index block) {
            dot_rows(jacobian, tangents_, left, d, width_, products_.write());
            copy_block(products_.read(), d, d, span_of(blocks).from(block * d));
        };
        pair_with(jacobian, terms.metrics, knot);
        if (knot > 0) {
            pair_with(earlier_.read(), terms.couplings, knot - 1);
        }
        copy_block(jacobian, d, width_, earlier_.write());
    }

    std::shared_ptr<const Program> net_;
    Index width_;
    Index group_;
    std::array<unit_states<scalar>, 2> states_;
    step_rows<scalar> rows_;      // a group's cotangents, or one knot's tangents
    padded_rows<scalar> chord_;   // the latest, and its pull
    padded_rows<scalar> earlier_; // the last knot's Jacobian
    padded_rows<scalar> products_;
    padded_rows<double> first_;
    padded_rows<double> gradient_;
    std::vector<Index> tangents_; // in fours, as dot_rows takes them
};

/// Empty for a single step, which is taken in double anyway.
template <step_program Program>
chord_kernel chord_kernel_of(const std::shared_ptr<const Program>& net) {
    return net->last > 0 ? chord_kernel(chord_passes(net)) : chord_kernel();
}

} // namespace jeffreys::detail
