#pragma once

#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/flush_denormals.hpp>
#include <jeffreys/model/dense_layer.hpp>

#include <algorithm>
#include <concepts>
#include <vector>

namespace jeffreys::detail {

template <std::floating_point Scalar = float>
using layer_list = std::vector<dense_layer<Scalar>>;

/// Calls task(first, count) on blocks of a layer's units. The blocks depend on the layer's width
/// alone and no sum crosses one, so every executor gives the same bits.
template <std::invocable<Index, Index> Task>
void for_unit_blocks(const executor_view& runner, Index units, const Task& task) {
    const Index blocks = 2 * divide_up(units, 256); // an even number, each of up to 128 units
    const Index width = 16 * divide_up(units, 16 * blocks);
    runner.run(divide_up(units, width), [&](Index block, Index /*worker*/) {
        const flush_denormals flushing; // saturated units and decaying moments make many
        task(block * width, std::min(width, units - block * width));
    });
}

} // namespace jeffreys::detail
