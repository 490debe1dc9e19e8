#pragma once

// A network's outputs, and their first and second derivatives.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/packed_network.hpp>
#include <jeffreys/model/padded_rows.hpp>
#include <jeffreys/model/response.hpp>

#include <algorithm>
#include <concepts>
#include <utility>

namespace jeffreys::detail {

template <real Scalar>
void apply_layer(const packed_layer<Scalar>& layer, row_span<const Scalar> inputs, Index count,
                 row_span<Scalar> out) {
    layer.multiply(inputs, count, out);
    for (Index p = 0; p < count; ++p) {
        layer.respond_to(out[p], &response<Scalar>::value, out[p]);
    }
}

template <real Scalar>
void decode_rows(const packed_network<Scalar>& net, row_span<const double> points, Index count,
                 row_span<double> out) {
    const Index block = std::min<Index>(count, 30); // small enough to stay in the cache
    padded_rows<double> inputs(block, net.dimension);
    padded_rows<double> first(block, net.first.units);
    padded_rows<Scalar> here(block, net.widest);
    padded_rows<Scalar> next(block, net.widest);
    for (Index start = 0; start < count; start += block) {
        const Index size = std::min(block, count - start);
        copy_block(points.from(start), size, net.dimension, inputs.write());
        apply_layer(net.first, inputs.read(), size, first.write());
        copy_block(first.read(), size, net.first.width, here.write());
        for (const auto& layer : net.later) {
            apply_layer(layer, here.read(), size, next.write());
            std::swap(here, next);
        }
        copy_block(here.read(), size, net.outputs, out.from(start));
    }
}

/// Takes a point, in row 0, and its derivatives, in the other rows, through every layer.
/// `adjust(layer, rows)` sees each layer's products before the derivatives meet the slopes.
template <std::same_as<double> Scalar, class Adjust>
padded_rows<Scalar> propagate(const packed_network<Scalar>& net, padded_rows<Scalar> rows,
                              Index count, const Adjust& adjust) {
    padded_rows<Scalar> slopes(1, net.widest);
    const auto pass = [&](const packed_layer<Scalar>& layer) {
        padded_rows<Scalar> next(count, layer.units);
        layer.multiply(rows.read(), count, next.write());
        adjust(layer, next.write());
        layer.respond_to(next[0], &response<Scalar>::slope, slopes[0]);
        layer.respond_to(next[0], &response<Scalar>::value, next[0]);
        scale_columns(next.write().from(1), count - 1, slopes[0], layer.width);
        rows = std::move(next);
    };
    pass(net.first);
    std::ranges::for_each(net.later, pass);
    return rows;
}

template <std::same_as<double> Scalar>
linearization linearize_layers(const packed_network<Scalar>& net, const vector_view& point) {
    const Index d = net.dimension;
    padded_rows<Scalar> start(1 + d, d);
    for (Index c = 0; c < d; ++c) {
        start[0][c] = point[c];
        start[1 + c][c] = 1;
    }
    const auto rows = propagate(net, std::move(start), 1 + d, [](const auto&, auto) {});
    linearization at{vector(net.outputs), matrix(net.outputs, d)};
    for (Index i = 0; i < net.outputs; ++i) {
        at.output[i] = rows[0][i];
        for (Index c = 0; c < d; ++c) {
            at.jacobian(i, c) = rows[1 + c][i];
        }
    }
    return at;
}

/// Rows 1 and 2 hold z' and z''; an activation gives f' z' and f' (z'' + (f'' / f') z'^2).
template <std::same_as<double> Scalar>
vector curve_layers(const packed_network<Scalar>& net, const vector_view& point,
                    const vector_view& direction) {
    padded_rows<Scalar> start(3, net.dimension);
    std::copy_n(point.data(), net.dimension, start[0]);
    std::copy_n(direction.data(), net.dimension, start[1]);
    padded_rows<Scalar> bends(1, net.widest);
    const auto rows =
        propagate(net, std::move(start), 3, [&](const auto& layer, row_span<Scalar> z) {
            layer.respond_to(z[0], &response<Scalar>::bend, bends[0]);
            for (Index i = 0; i < layer.units; ++i) {
                z[2][i] += bends[0][i] * z[1][i] * z[1][i];
            }
        });
    return Eigen::Map<const vector>(rows[2], net.outputs);
}

} // namespace jeffreys::detail
