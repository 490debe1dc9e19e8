#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/packed_network.hpp>
#include <jeffreys/kernel/detail/response.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <vector>

namespace jeffreys::detail {

/// The response of each unit of a layer, one point a row. Unit `units`, the padding, is readable.
template <real Scalar>
struct layer_state {
    layer_state(Index points, Index units)
        : value(points, units + 1), slope(value), bend(value),
          factor(points, std::same_as<Scalar, double> ? units + 1 : 0), decay(factor),
          largest_value(points) {}

    template <real Stored>
    void compute(const packed_layer<Stored>& layer, row_span<const Scalar> inputs, Index points) {
        layer.multiply(inputs, points, value.write());
        // Local copies, which the stores below cannot be suspected of changing.
        const activation function = layer.function;
        const Stored* const bias = layer.bias[0];
        const Index width = layer.width;
        for (Index p = 0; p < points; ++p) {
            const std::array out{value[p], slope[p], bend[p], factor[p], decay[p]};
            pack<Scalar> largest{};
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
            }
            largest_value[p] = largest_lane<Scalar>(largest) + sum_of_lanes<Scalar>(overflow);
        }
    }

    padded_rows<Scalar> value;
    padded_rows<Scalar> slope;
    padded_rows<Scalar> bend;
    padded_rows<Scalar> factor; ///< This and `decay` are kept only in double.
    padded_rows<Scalar> decay;
    std::vector<double> largest_value; ///< Of each point's values, in size; NaN after an overflow.
};

/// The plain forward pass of a few points, which share each trip through the weights.
template <real Scalar>
class unit_states {
public:
    template <real Stored>
    unit_states(const packed_network<Stored>& net, Index capacity)
        : first_(capacity, net.first.units), points_(capacity, net.dimension),
          rounded_(capacity, net.first.units) {
        later_.reserve(net.later.size());
        for (const auto& layer : net.later) {
            later_.emplace_back(capacity, layer.units);
        }
    }

    const layer_state<double>& first() const { return first_; }
    const layer_state<Scalar>& later(std::size_t k) const { return later_[k]; }

    template <real Stored>
    void compute(const packed_network<Stored>& net, row_span<const double> points, Index count) {
        copy_block(points, count, net.dimension, points_.write());
        first_.compute(net.first, points_.read(), count);
        for (Index p = 0; p < count; ++p) {
            convert(first_.value[p], net.first.width, rounded_[p]);
        }
        for (std::size_t k = 0; k < later_.size(); ++k) {
            const auto inputs = k == 0 ? rounded_.read() : later_[k - 1].value.read();
            later_[k].compute(net.later[k], inputs, count);
        }
    }

private:
    layer_state<double> first_;
    std::vector<layer_state<Scalar>> later_;
    padded_rows<double> points_;
    padded_rows<Scalar> rounded_; // the first layer's values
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
