#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/training/detail/unit_blocks.hpp>
#include <jeffreys/training/options.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace jeffreys::detail {

struct descent_step {
    Index number; ///< from 1
    double rate;
    double momentum = 0.9;
};

/// Layers under training, with the optimizer's running moments of their gradient.
struct descent {
    layer_list<> layers;
    layer_list<> mean = zeros_like(layers);
    layer_list<> square = mean;

    /// Adds the penalties to the gradient, and steps down it.
    void step(const layer_list<>& gradient, const stage_options& options, const descent_step& at,
              const executor_view& runner) {
        for (std::size_t k = 0; k < layers.size(); ++k) {
            const auto update_part = [&](auto member, Index begin, Index end, bool penalised) {
                for (Index first = begin; first < end; first += piece::MaxSizeAtCompileTime) {
                    const Index size = std::min<Index>(piece::MaxSizeAtCompileTime, end - first);
                    const auto part = [&](auto& list) {
                        return Eigen::ArrayXf::Map((list[k].*member).data() + first, size);
                    };
                    piece slope = part(gradient);
                    if (penalised && (options.l1 > 0 || options.l2 > 0)) {
                        // Scaled and clamped, any normal float becomes its sign.
                        slope += static_cast<float>(options.l2) * part(layers) +
                                 static_cast<float>(options.l1) *
                                     (part(layers) * 0x1p126F).min(1.F).max(-1.F);
                    }
                    update(part(layers), slope, part(mean), part(square), options.method, at);
                }
            };
            const Index width = layers[k].weight.cols();
            for_unit_blocks(runner, layers[k].bias.size(), [&](Index first, Index count) {
                update_part(&dense_layer<float>::weight, first * width, (first + count) * width,
                            true);
                update_part(&dense_layer<float>::bias, first, first + count, false);
            });
        }
    }

private:
    using numbers = Eigen::Map<Eigen::ArrayXf>;
    using piece = Eigen::Array<float, Eigen::Dynamic, 1, 0, 1024>; // stays in the nearest cache

    static layer_list<> zeros_like(layer_list<> shapes) {
        for (auto& layer : shapes) {
            layer.weight.setZero();
            layer.bias.setZero();
        }
        return shapes;
    }

    static void update(numbers values, const piece& slope, numbers first, numbers second,
                       optimizer method, const descent_step& at) {
        constexpr float square_decay = 0.999F;
        const auto decay = static_cast<float>(at.momentum);
        if (method == optimizer::sgd) {
            first = decay * first + slope;
            values -= static_cast<float>(at.rate) * first;
            return;
        }
        // The moments start at zero; dividing by 1 - decay^steps removes that bias.
        const auto scale = static_cast<float>(at.rate / (1 - std::pow(decay, at.number)));
        const auto unbias = static_cast<float>(1 / (1 - std::pow(square_decay, at.number)));
        first = decay * first + (1 - decay) * slope;
        second = square_decay * second + (1 - square_decay) * slope.square();
        values -= scale * first / ((unbias * second).sqrt() + 1e-8F);
    }
};

} // namespace jeffreys::detail
