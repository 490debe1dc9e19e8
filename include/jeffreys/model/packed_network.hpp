#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/model/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/padded_rows.hpp>
#include <jeffreys/model/simd.hpp>
#include <jeffreys/model/tangent_basis.hpp>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace jeffreys::detail {

template <real Scalar>
struct packed_layer {
    explicit packed_layer(const dense_layer<double>& layer)
        : units(layer.weight.rows()), inputs(layer.weight.cols()), width(padded(units)),
          weight(width + 1, inputs), bias(1, units), row_norms(1, units), function(layer.function) {
        weight.corner(units, inputs) = layer.weight.cast<Scalar>();
        bias.corner(1, units) = layer.bias.transpose().cast<Scalar>();
        row_norms.corner(1, units) = layer.weight.rowwise().norm().transpose().cast<Scalar>();
    }

    Index units;
    Index inputs;
    Index width; ///< units, padded
    padded_rows<Scalar>
        weight; ///< One unit a row. Row `units` is zero, to pad lists of units with.
    padded_rows<Scalar> bias;
    padded_rows<Scalar> row_norms;
    activation function;
};

/// A network's weights as the kernels read them. The first layer is in double in any case.
template <real Scalar>
struct packed_network {
    explicit packed_network(const std::vector<dense_layer<double>>& layers)
        : dimension(layers.front().weight.cols()), first(layers.front()),
          tangents(dimension, first.units), widest(std::max(first.width, padded(dimension))) {
        const vector scales = column_scales(layers.front().weight);
        tangents.corner(dimension, first.units) =
            scales.asDiagonal() * layers.front().weight.transpose();
        log_scale = -scales.array().log().sum();
        for (std::size_t k = 1; k < layers.size(); ++k) {
            widest = std::max(widest, later.emplace_back(layers[k]).width);
        }
        counting.resize(widest);
        std::iota(counting.begin(), counting.end(), Index{0});
    }

    /// The list 0, ..., count - 1.
    std::span<const Index> all(Index count) const { return std::span(counting).first(count); }

    Index dimension;
    packed_layer<double> first;
    std::vector<packed_layer<Scalar>> later;
    padded_rows<double> tangents; ///< The first weight's columns, each scaled to a size of about 1.
    double log_scale = 0;         ///< The log volume that this scaling took out.
    Index widest;
    std::vector<Index> counting;
};

} // namespace jeffreys::detail
