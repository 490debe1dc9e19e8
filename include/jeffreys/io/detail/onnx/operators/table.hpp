#pragma once

#include <jeffreys/io/detail/onnx/operators/activations.hpp>
#include <jeffreys/io/detail/onnx/operators/arithmetic.hpp>
#include <jeffreys/io/detail/onnx/operators/conversions.hpp>
#include <jeffreys/io/detail/onnx/operators/einsum.hpp>
#include <jeffreys/io/detail/onnx/operators/generators.hpp>
#include <jeffreys/io/detail/onnx/operators/indexing.hpp>
#include <jeffreys/io/detail/onnx/operators/normalisations.hpp>
#include <jeffreys/io/detail/onnx/operators/products.hpp>
#include <jeffreys/io/detail/onnx/operators/reductions.hpp>
#include <jeffreys/io/detail/onnx/operators/reshaping.hpp>
#include <jeffreys/io/detail/onnx/operators/resize.hpp>
#include <jeffreys/io/detail/onnx/operators/windows.hpp>

namespace jeffreys::detail::onnx {

/// All but If, which the interpreter runs itself.
inline const operator_table& operators() {
    static const operator_table all = [] {
        operator_table table{{"Einsum", einsum}, {"Resize", resize}, {"Upsample", resize}};
        for (const auto part :
             {activation_operators, arithmetic_operators, conversion_operators, generator_operators,
              indexing_operators, normalisation_operators, product_operators, reduction_operators,
              reshaping_operators, window_operators}) {
            table.merge(part());
        }
        return table;
    }();
    return all;
}

} // namespace jeffreys::detail::onnx
