#pragma once

// A program's outputs, and their first and second derivatives.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/response.hpp>
#include <jeffreys/kernel/detail/step_rows.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <algorithm>

namespace jeffreys::detail {

/// Adds the bias to an operation's result, and writes one part of the units' response to it.
template <real Stored, class Map, real Scalar>
void respond_to(const step<Stored, Map>& layer, const Scalar* result,
                pack<Scalar> response<Scalar>::* part, Scalar* out) {
    const Stored* const bias = layer.bias();
    for (Index i = 0; i < layer.width; i += lanes<Scalar>) {
        store(out + i, load(result + i) + load_as<Scalar>(bias + i));
    }
    fill_padding(out, layer.units);
    replace_by_response(layer.function, part, out, layer.width);
}

template <step_program Program>
Index largest_memo(const Program& net) {
    Index largest = 0;
    for (const auto& layer : net.steps) {
        largest = std::max(largest, layer.memo_size());
    }
    return largest;
}

/// The steps after the first work in Scalar.
template <real Scalar, step_program Program>
void decode_rows(const Program& net, row_span<const double> points, Index count,
                 row_span<double> out) {
    // Small enough to stay in the cache.
    const Index block = std::min(count, std::clamp<Index>((Index{1} << 17) / net.widest, 6, 30));
    padded_rows<double> inputs(block, net.dimension);
    padded_rows<double> first(block, net.first.units);
    padded_rows<Scalar> memo(block, largest_memo(net));
    step_rows<Scalar> rows(net, block, net.last);
    workspace<Scalar> work;
    for (Index start = 0; start < count; start += block) {
        interruption_point();
        const Index size = std::min(block, count - start);
        copy_block(points.from(start), size, net.dimension, inputs.write());
        net.first.forward(operands<double>{{inputs.read()}, size}, first.write());
        for (Index p = 0; p < size; ++p) {
            respond_to(net.steps[0], first[p], &response<double>::value, first[p]);
        }
        copy_block(first.read(), size, net.steps[0].width, rows[0]);
        for (Index k = 1; k <= net.last; ++k) {
            const auto& layer = net.steps[k];
            layer.values(operands<Scalar>{rows.of(layer.inputs), size, {}, memo.write(), &work},
                         rows[k]);
            for (Index p = 0; p < size; ++p) {
                respond_to(layer, rows[k][p], &response<Scalar>::value, rows[k][p]);
            }
        }
        copy_block(read_only(rows[net.last]), size, net.outputs, out.from(start));
    }
}

/// Takes a point, in row 0, and tangents, in the other rows, through every step. If `curving`,
/// rows 1 and 2 are z' and z'', which an activation makes f' z' and f' (z'' + (f'' / f') z'^2).
template <step_program Program>
step_rows<double> propagate(const Program& net, const padded_rows<double>& start, Index count,
                            bool curving) {
    step_rows<double> rows(net, count, net.last);
    padded_rows<double> memo(1, largest_memo(net));
    padded_rows<double> part(1, net.widest);
    workspace<double> work;
    for (Index k = 0; k <= net.last; ++k) {
        const auto& layer = net.steps[k];
        const row_span<double> z = rows[k];
        const auto given = k == 0 ? std::array{start.read(), start.read()} : rows.of(layer.inputs);
        layer.visit([&]<operation One>(const One& one) {
            if constexpr (nonlinear_operation<One>) {
                one.values(operands<double>{given, 1, {}, memo.write(), &work}, z);
                const operands<double> in{{given[0].from(1), given[1].from(1)},
                                          count - 1,
                                          {given[0][0], given[1][0]},
                                          memo.write(),
                                          &work};
                one.forward(in, z.from(1));
                if constexpr (curved_operation<One>) {
                    if (curving) {
                        one.add_curvature(in, z[2]);
                    }
                }
            } else {
                one.forward(operands<double>{given, count, {}, {}, &work}, z);
            }
        });
        if (curving) {
            respond_to(layer, z[0], &response<double>::bend, part[0]);
            for (Index i = 0; i < layer.units; ++i) {
                z[2][i] += part[0][i] * z[1][i] * z[1][i];
            }
        }
        respond_to(layer, z[0], &response<double>::slope, part[0]);
        respond_to(layer, z[0], &response<double>::value, z[0]);
        scale_columns(z.from(1), count - 1, part[0], layer.width);
    }
    return rows;
}

template <step_program Program>
linearization linearize_steps(const Program& net, const vector_view& point) {
    const Index d = net.dimension;
    padded_rows<double> start(1 + d, d);
    for (Index c = 0; c < d; ++c) {
        start[0][c] = point[c];
        start[1 + c][c] = 1;
    }
    step_rows<double> all = propagate(net, start, 1 + d, false);
    const row_span<double> rows = all[net.last];
    linearization at{vector(net.outputs), matrix(net.outputs, d)};
    for (Index i = 0; i < net.outputs; ++i) {
        at.output[i] = rows[0][i];
        for (Index c = 0; c < d; ++c) {
            at.jacobian(i, c) = rows[1 + c][i];
        }
    }
    return at;
}

template <step_program Program>
vector curve_steps(const Program& net, const vector_view& point, const vector_view& direction) {
    padded_rows<double> start(3, net.dimension);
    std::copy_n(point.data(), net.dimension, start[0]);
    std::copy_n(direction.data(), net.dimension, start[1]);
    return Eigen::Map<const vector>(propagate(net, start, 3, true)[net.last][2], net.outputs);
}

} // namespace jeffreys::detail
