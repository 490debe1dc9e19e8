#pragma once

// Products of matrices.

#include <jeffreys/io/detail/onnx/call.hpp>

#include <string>

namespace jeffreys::detail::onnx {

inline traced times_constant(const algebra& math, const traced& x, const traced& right) {
    matrix weight(right.shape[right.shape.size() - 2], right.shape.back());
    std::ranges::copy(values_of(right), weight.data());
    return math.build.times_matrix(x, weight);
}

/// [batch, m, k] by [batch, k, n].
inline traced batched_product(const algebra& math, const traced& a, const traced& b) {
    const Index batch = a.shape[0];
    const tensor_shape shape{batch, a.shape[1], b.shape[2]};
    if (a.size() == 0 || b.size() == 0) {
        return filled(shape, 0);
    }
    if (b.is_constant() && batch <= 64) {
        std::vector<traced> parts;
        parts.reserve(batch);
        for (Index k = 0; k < batch; ++k) {
            parts.push_back(times_constant(math, taken(a, 0, {k}), taken(b, 0, {k})));
        }
        return math.build.concatenate(std::move(parts), 0);
    }
    if (a.is_constant() && !b.is_constant()) {
        const index_list swap{0, 2, 1};
        return transposed(batched_product(math, transposed(b, swap), transposed(a, swap)), swap);
    }
    const traced terms = math.multiply(reshaped(a, {batch, shape[1], a.shape[2], 1}),
                                       reshaped(b, {batch, 1, b.shape[1], shape[2]}));
    return reshaped(math.sum_to(terms, {batch, shape[1], 1, shape[2]}), shape);
}

/// As NumPy's matmul.
inline traced matrix_product(const algebra& math, const traced& a, const traced& b) {
    const Index inner = a.shape.back();
    if (inner != b.shape[std::max<Index>(rank_of(b) - 2, 0)]) {
        refuse("the shapes ", shape_text(a.shape), " and ", shape_text(b.shape),
               " cannot be multiplied");
    }
    if (rank_of(b) == 2 && b.is_constant()) {
        return times_constant(math, a, b);
    }
    const traced left = rank_of(a) == 1 ? reshaped(a, {1, inner}) : a;
    const traced right = rank_of(b) == 1 ? reshaped(b, {inner, 1}) : b;
    tensor_shape shape = common_shape({left.shape.begin(), left.shape.end() - 2},
                                      {right.shape.begin(), right.shape.end() - 2});
    const auto stacked = [&](const traced& x) {
        tensor_shape full = shape;
        full.insert(full.end(), x.shape.end() - 2, x.shape.end());
        return reshaped(broadcast(x, full), {entries_in(shape), full[shape.size()], full.back()});
    };
    const traced result = batched_product(math, stacked(left), stacked(right));
    shape.insert(shape.end(), result.shape.begin() + (rank_of(a) == 1 ? 2 : 1),
                 result.shape.end() - (rank_of(b) == 1 ? 1 : 0));
    return reshaped(result, shape);
}

inline traced gemm(call& c) {
    const auto turned = [&](Index input, const char* name) {
        return transposed(c[input], c.integer(name, 0) != 0 ? index_list{1, 0} : index_list{0, 1});
    };
    const traced y =
        c.scaled(matrix_product(c, turned(0, "transA"), turned(1, "transB")), c.number("alpha", 1));
    return c.has(2) ? c.add(y, c.scaled(c[2], c.number("beta", 1))) : y;
}

inline operator_table product_operators() {
    return {
        {"Gemm", gemm},
        {"MatMul", [](call& c) { return matrix_product(c, c.with_axes(0, 1), c.with_axes(1, 1)); }},
    };
}

} // namespace jeffreys::detail::onnx
