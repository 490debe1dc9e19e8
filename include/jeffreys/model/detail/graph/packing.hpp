#pragma once

// From drafts to the kernel's steps.

#include <jeffreys/core/error.hpp>
#include <jeffreys/kernel/detail/operations/any_operation.hpp>
#include <jeffreys/kernel/detail/program.hpp>
#include <jeffreys/model/detail/graph/draft.hpp>

#include <limits>
#include <utility>
#include <vector>

namespace jeffreys::detail {

using graph_step = step<float, any_operation<float>>;

/// Packs one operation, and finds the sum of the squared weights into each unit.
struct operation_packer {
    const step_draft& draft;
    const std::vector<graph_step>& earlier;
    vector squares = vector::Zero(draft.units());
    double multiply_adds = static_cast<double>(draft.units());

    any_operation<float> operator()(const dense_draft& map) {
        squares = map.weight.rowwise().squaredNorm();
        multiply_adds = static_cast<double>(map.weight.size());
        return dense_map<float>(map.weight.cast<float>());
    }

    any_operation<float> operator()(const convolution_draft& map) {
        const Index outputs = map.weights.cols();
        matrix sums = matrix::Zero(map.weights.rows() / map.inputs, outputs);
        for (Index row = 0; row < map.weights.rows(); ++row) {
            sums.row(row / map.inputs) += map.weights.row(row).cwiseAbs2();
        }
        for (const tap& one : map.taps) {
            add_scaled(&squares[one.to], 1, &sums(one.matrix, 0), outputs);
        }
        multiply_adds = static_cast<double>(std::ssize(map.taps) * map.inputs * outputs);
        const auto weight = [&](Index m, Index i, Index o) {
            return map.weights(m * map.inputs + i, o);
        };
        return convolution<float>({map.taps,
                                   {sums.rows(), map.inputs, outputs, draft.units()},
                                   can_die(earlier[draft.inputs[0]].function),
                                   weight},
                                  input_units(0), can_die(draft.function));
    }

    any_operation<float> operator()(const mixing_draft& map) {
        for (const std::vector<link>& links : map.links) {
            for (const link& one : links) {
                squares[one.to] += one.weight * one.weight;
            }
        }
        multiply_adds = static_cast<double>(map.links[0].size() + map.links[1].size());
        return mixing<float>(map.links, {input_units(0), input_units(1)}, draft.units());
    }

    any_operation<float> operator()(const scaling_draft& map) {
        squares = map.scales.cwiseAbs2();
        return scaling<float>(map.scales);
    }

    any_operation<float> operator()(const product_draft& /*map*/) {
        squares.setOnes();
        return elementwise_product(draft.units());
    }

    any_operation<float> operator()(const normalisation_draft& map) {
        squares = map.scales.cwiseAbs2();
        return normalisation<float>(map.groups, map.epsilon, map.scales);
    }

    any_operation<float> operator()(const maximum_draft& map) {
        squares.setOnes();
        return maximum(map.links, input_units(0), draft.units());
    }

    Index input_units(Index input) const {
        return input < std::ssize(draft.inputs) ? earlier[draft.inputs[input]].units : 0;
    }
};

/// Appends the step, and returns its multiply-adds.
inline double pack_step(const step_draft& draft, std::vector<graph_step>& steps) {
    operation_packer packer{draft, steps};
    any_operation<float> map = std::visit(packer, draft.map);
    const vector norms = packer.squares.cwiseSqrt();
    constexpr double largest = std::numeric_limits<float>::max();
    require((norms.array() < largest).all() && (draft.bias.array().abs() < largest).all(),
            "a weight or a bias is not finite in single precision; export the model again");
    steps.emplace_back(std::move(map), draft.inputs, draft.bias, norms, draft.function);
    return packer.multiply_adds;
}

} // namespace jeffreys::detail
