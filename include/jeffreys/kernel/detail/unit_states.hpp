#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/program.hpp>
#include <jeffreys/kernel/detail/response.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <vector>

namespace jeffreys::detail {

/// Fills the padding of a step's values with an input at which every activation is finite.
template <real Scalar>
void fill_padding(Scalar* values, Index units) {
    std::fill(values + units, values + padded(units), Scalar{1});
}

/// The response of each unit of a step, one point a row. Unit `units`, the padding, is readable.
template <real Scalar>
struct step_state {
    template <real Stored, class Map>
    step_state(Index points, const step<Stored, Map>& layer)
        : value(points, layer.width + spare_units), slope(value), bend(value),
          factor(points, std::same_as<Scalar, double> ? layer.units + 1 : 0), decay(factor),
          memo(points, layer.memo_size()), largest_value(points), undefined(points) {}

    /// From the operation's results, which are in `value`.
    template <real Stored, class Map>
    void activate(const step<Stored, Map>& layer, Index points) {
        // Local copies, which the stores below cannot be suspected of changing.
        const activation function = layer.function;
        const Stored* const bias = layer.bias();
        const Index width = layer.width;
        for (Index p = 0; p < points; ++p) {
            const std::array out{value[p], slope[p], bend[p], factor[p], decay[p]};
            fill_padding(out[0], layer.units);
            pack<Scalar> largest{};
            pack<Scalar> unbounded{};
            pack<Scalar> overflow{}; // NaN once any input is not finite
            for (Index i = 0; i < width; i += lanes<Scalar>) {
                const pack<Scalar> z = load(out[0] + i) + load_as<Scalar>(bias + i);
                const response<Scalar> at = respond<Scalar>(function, z);
                store(out[0] + i, at.value);
                store(out[1] + i, at.slope);
                store(out[2] + i, at.bend);
                if constexpr (std::same_as<Scalar, double>) { // a new basis is always in double
                    store(out[3] + i, at.factor);
                    store(out[4] + i, at.decay);
                }
                largest = larger<Scalar>(largest, absolute<Scalar>(at.value));
                overflow += 0 * z;
                unbounded += 0 * at.value;
            }
            largest_value[p] =
                largest_lane<Scalar>(largest) + sum_of_lanes<Scalar>(overflow + unbounded);
            undefined[p] =
                std::isnan(largest_value[p]) && sum_of_lanes<Scalar>(overflow) == 0 &&
                std::any_of(out[0], out[0] + width, [](Scalar x) { return std::isnan(x); });
        }
    }

    padded_rows<Scalar> value;
    padded_rows<Scalar> slope;
    padded_rows<Scalar> bend;
    padded_rows<Scalar> factor; ///< This and `decay` are kept only in double.
    padded_rows<Scalar> decay;
    padded_rows<Scalar> memo;
    std::vector<double> largest_value; ///< Of each point's values, in size; NaN after an overflow.
    std::vector<bool> undefined;       ///< An input was outside the activation's domain.
};

/// The plain forward pass of a few points, which share each trip through the weights.
template <real Scalar>
class unit_states {
public:
    /// Of the steps up to `end`.
    template <step_program Program>
    unit_states(const Program& net, Index capacity, Index end)
        : first_(capacity, net.steps[0]), points_(capacity, net.dimension),
          rounded_(capacity, net.steps[0].width + spare_units) {
        later_.reserve(end);
        for (Index k = 1; k <= end; ++k) {
            later_.emplace_back(capacity, net.steps[k]);
        }
    }

    const double* point(Index p) const { return points_[p]; }
    const step_state<double>& first() const { return first_; }

    /// For k from 1.
    const step_state<Scalar>& operator[](Index k) const { return later_[k - 1]; }

    template <step_program Program>
    void compute(const Program& net, row_span<const double> points, Index count) {
        copy_block(points, count, net.dimension, points_.write());
        net.first.forward(operands<double>{{points_.read()}, count}, first_.value.write());
        first_.activate(net.steps[0], count);
        for (Index p = 0; p < count; ++p) {
            convert(first_.value[p], net.steps[0].width, rounded_[p]);
        }
        for (Index k = 1; k <= std::ssize(later_); ++k) {
            const auto& layer = net.steps[k];
            const std::array inputs{values(layer.inputs.front()), values(layer.inputs.back())};
            layer.values(at(net, k, 0, inputs, count), later_[k - 1].value.write());
            later_[k - 1].activate(layer, count);
        }
    }

    /// What step k needs to take these rows at point p.
    template <step_program Program>
    operands<Scalar> at(const Program& net, Index k, Index p,
                        std::array<row_span<const Scalar>, 2> rows, Index count) {
        const std::vector<Index>& inputs = net.steps[k].inputs;
        return {rows,
                count,
                {values(inputs.front())[p], values(inputs.back())[p]},
                later_[k - 1].memo.write().from(p),
                &work_};
    }

private:
    row_span<const Scalar> values(Index k) const {
        return k == 0 ? rounded_.read() : later_[k - 1].value.read();
    }

    step_state<double> first_;
    std::vector<step_state<Scalar>> later_;
    padded_rows<double> points_;
    padded_rows<Scalar> rounded_; // the first step's values
    workspace<Scalar> work_;
};

/// One step of the chain rule, in place. `cotangents` holds the derivatives by d tangents and, in
/// row d, by the values after an activation; on return, by those before it.
template <real Scalar>
void pull_through_activation(row_span<Scalar> cotangents, row_span<const Scalar> tangents, Index d,
                             const Scalar* slopes, const Scalar* bends, Index width) {
    for (Index i = 0; i < width; i += lanes<Scalar>) {
        const pack<Scalar> slope = load(slopes + i);
        pack<Scalar> leverage{}; // the derivative by the unit's log slope
        for (Index c = 0; c < d; ++c) {
            const pack<Scalar> cotangent = load(cotangents[c] + i);
            leverage = multiply_add<Scalar>(cotangent, load(tangents[c] + i), leverage);
            store(cotangents[c] + i, slope * cotangent);
        }
        store(cotangents[d] + i,
              multiply_add<Scalar>(load(bends + i), leverage, slope * load(cotangents[d] + i)));
    }
}

} // namespace jeffreys::detail
