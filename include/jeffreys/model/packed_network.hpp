#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/model/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/dot_rows.hpp>
#include <jeffreys/model/padded_rows.hpp>
#include <jeffreys/model/response.hpp>
#include <jeffreys/model/simd.hpp>
#include <jeffreys/model/tangent_basis.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace jeffreys::detail {

template <real Scalar>
struct packed_layer {
    template <real Given>
    explicit packed_layer(const dense_layer<Given>& layer)
        : units(layer.weight.rows()), inputs(layer.weight.cols()), width(padded(units)),
          weight(width + 1, inputs), bias(1, units), row_norms(1, units), function(layer.function),
          counting(width) {
        copy_block<Given>({layer.weight.data(), inputs}, units, inputs, weight.write());
        copy_block<Given>({layer.bias.data(), units}, 1, units, bias.write());
        for (Index i = 0; i < units; ++i) {
            const auto add_square = [](double sum, double x) { return sum + x * x; };
            row_norms[0][i] = static_cast<Scalar>(
                std::sqrt(std::accumulate(weight[i], weight[i] + inputs, 0.0, add_square)));
        }
        std::iota(counting.begin(), counting.end(), Index{0});
    }

    std::span<const Index> all_units() const { return std::span(counting).first(units); }

    /// Row c of `out` is the weight times row c of `rows`.
    void multiply(row_span<const Scalar> rows, Index count, row_span<Scalar> out) const {
        dot_rows<Scalar>(weight.read(), counting, rows, count, padded(inputs), out);
    }

    /// Adds the bias to such a product and writes one part of the units' response to it.
    void respond_to(const Scalar* product, pack<Scalar> response<Scalar>::* part,
                    Scalar* out) const {
        for (Index i = 0; i < width; i += lanes<Scalar>) {
            store(out + i, load(product + i) + load(bias[0] + i));
        }
        replace_by_response(function, part, out, width);
    }

    Index units;
    Index inputs;
    Index width; ///< units, padded
    padded_rows<Scalar>
        weight; ///< One unit a row. Row `units` is zero, to pad lists of units with.
    padded_rows<Scalar> bias;
    padded_rows<Scalar> row_norms;
    activation function;
    std::vector<Index> counting; ///< 0, ..., width - 1
};

/// A network's weights as the products read them. The first layer is in double in any case, for its
/// sums cancel far from the origin.
template <real Scalar>
struct packed_network {
    template <real Given>
    explicit packed_network(const std::vector<dense_layer<Given>>& layers)
        : first(layers.front()), dimension(first.inputs), outputs(layers.back().weight.rows()),
          tangents(dimension, first.units), widest(first.width) {
        for (Index i = 0; i < first.units; ++i) {
            for (Index c = 0; c < dimension; ++c) {
                tangents[c][i] = first.weight[i][c];
            }
        }
        log_scale = equilibrate(tangents.write(), dimension, first.units);
        for (std::size_t k = 1; k < layers.size(); ++k) {
            widest = std::max(widest, later.emplace_back(layers[k]).width);
        }
    }

    packed_layer<double> first;
    std::vector<packed_layer<Scalar>> later;
    Index dimension;
    Index outputs;
    padded_rows<double> tangents; ///< The first weight's columns, each scaled to a size of about 1.
    double log_scale = 0;         ///< The log volume that this scaling took out.
    Index widest;
};

} // namespace jeffreys::detail
