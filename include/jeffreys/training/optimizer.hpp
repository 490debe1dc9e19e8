#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/training/backpropagation.hpp>

#include <cmath>
#include <cstddef>
#include <vector>

namespace jeffreys {

enum class optimizer {
    sgd, ///< with momentum 0.9
    adam ///< Kingma and Ba (2015), with their decay rates 0.9 and 0.999
};

namespace detail {

/// An optimizer's running moments of the gradient, and its step.
class descent {
public:
    using layer_list = std::vector<dense_layer<float>>;

    descent(optimizer method, const layer_list& layers) : method_(method), mean_(layers) {
        for (auto& layer : mean_) {
            layer.weight.setZero();
            layer.bias.setZero();
        }
        square_ = mean_;
    }

    template <executor Executor>
    void step(layer_list& layers, const layer_list& gradient, double rate, const Executor& runner) {
        ++steps_;
        for (std::size_t k = 0; k < layers.size(); ++k) {
            for_unit_blocks(runner, layers[k].bias.size(), [&](Index first, Index count) {
                const auto update_part = [&](auto member, Index width) {
                    const auto part = [&](auto& list) {
                        return (list[k].*member).data() + first * width;
                    };
                    update({part(layers), count * width}, {part(gradient), count * width},
                           {part(mean_), count * width}, {part(square_), count * width}, rate);
                };
                update_part(&dense_layer<float>::weight, layers[k].weight.cols());
                update_part(&dense_layer<float>::bias, 1);
            });
        }
    }

private:
    using numbers = Eigen::Map<Eigen::ArrayXf>;

    void update(numbers values, const Eigen::Map<const Eigen::ArrayXf>& gradient, numbers mean,
                numbers square, double rate) const {
        constexpr float mean_decay = 0.9F;
        constexpr float square_decay = 0.999F;
        if (method_ == optimizer::sgd) {
            mean = mean_decay * mean + gradient;
            values -= static_cast<float>(rate) * mean;
            return;
        }
        // The moments start at zero; dividing by 1 - decay^steps removes that bias.
        const auto scale = static_cast<float>(rate / (1 - std::pow(mean_decay, steps_)));
        const auto unbias = static_cast<float>(1 / (1 - std::pow(square_decay, steps_)));
        mean = mean_decay * mean + (1 - mean_decay) * gradient;
        square = square_decay * square + (1 - square_decay) * gradient.square();
        values -= scale * mean / ((unbias * square).sqrt() + 1e-8F);
    }

    optimizer method_;
    layer_list mean_;
    layer_list square_;
    double steps_ = 0;
};

} // namespace detail
} // namespace jeffreys
