#pragma once

// A network's outputs, and their first and second derivatives.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/packed_network.hpp>
#include <jeffreys/kernel/detail/response.hpp>

#include <algorithm>
#include <concepts>
#include <utility>

namespace jeffreys::detail {

template <real Stored, real Scalar>
void apply_layer(const packed_layer<Stored>& layer, row_span<const Scalar> inputs, Index count,
                 row_span<Scalar> out) {
    layer.multiply(inputs, count, out);
    for (Index p = 0; p < count; ++p) {
        layer.respond_to(out[p], &response<Scalar>::value, out[p]);
    }
}

/// The later layers work in Scalar.
template <real Scalar, real Stored>
void decode_rows(const packed_network<Stored>& net, row_span<const double> points, Index count,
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
template <real Stored, std::invocable<const packed_layer<Stored>&, row_span<double>> Adjust>
padded_rows<double> propagate(const packed_network<Stored>& net, padded_rows<double> rows,
                              Index count, const Adjust& adjust) {
    padded_rows<double> slopes(1, net.widest);
    const auto pass = [&](const packed_layer<Stored>& layer) {
        padded_rows<double> next(count, layer.units);
        layer.multiply(rows.read(), count, next.write());
        adjust(layer, next.write());
        layer.respond_to(next[0], &response<double>::slope, slopes[0]);
        layer.respond_to(next[0], &response<double>::value, next[0]);
        scale_columns(next.write().from(1), count - 1, slopes[0], layer.width);
        rows = std::move(next);
    };
    pass(net.first);
    std::ranges::for_each(net.later, pass);
    return rows;
}

template <real Stored>
linearization linearize_layers(const packed_network<Stored>& net, const vector_view& point) {
    const Index d = net.dimension;
    padded_rows<double> start(1 + d, d);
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
template <real Stored>
vector curve_layers(const packed_network<Stored>& net, const vector_view& point,
                    const vector_view& direction) {
    padded_rows<double> start(3, net.dimension);
    std::copy_n(point.data(), net.dimension, start[0]);
    std::copy_n(direction.data(), net.dimension, start[1]);
    padded_rows<double> bends(1, net.widest);
    const auto rows =
        propagate(net, std::move(start), 3, [&](const auto& layer, row_span<double> z) {
            layer.respond_to(z[0], &response<double>::bend, bends[0]);
            for (Index i = 0; i < layer.units; ++i) {
                z[2][i] += bends[0][i] * z[1][i] * z[1][i];
            }
        });
    return Eigen::Map<const vector>(rows[2], net.outputs);
}

} // namespace jeffreys::detail
