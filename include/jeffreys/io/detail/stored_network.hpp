#pragma once

// From the layers of a state dict to a network, and back.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/layer_chain.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/detail/stored_layers.hpp>
#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/io/safetensors.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/model/network.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline constexpr double largest_float = std::numeric_limits<float>::max();

inline std::string metadata_or(const safetensors_header& header, const std::string& key,
                               const std::string& otherwise = {}) {
    const auto found = header.metadata().find(key);
    return found == header.metadata().end() ? otherwise : found->second;
}

/// A floating-point tensor whose values single precision can hold.
inline matrix read_finite(const safetensors_header& header, const std::string& name) {
    tensor stored = read_tensor(header, name);
    require(stored.type >= number_type::f16, header.describe(name),
            " holds integers; save the model without quantisation, as F64, F32, F16 or BF16");
    for (Index i = 0; i < stored.values.size(); ++i) {
        if (const double value = stored.values.data()[i]; !(std::abs(value) <= largest_float)) {
            refuse(header.describe(name), " holds ", std::isnan(value) ? "NaN" : text(value),
                   " at index ", i, "; training may have diverged, so save an earlier state");
        }
    }
    return std::move(stored.values);
}

/// One number for each output of a layer; `absent` stands in for an optional tensor.
inline vector read_per_unit(const safetensors_header& header, const stored_layer& layer,
                            const std::string& part, std::optional<double> absent = {}) {
    const std::string name = layer.name + '.' + part;
    const auto found = header.entries().find(name);
    if (found == header.entries().end() && absent) {
        return vector::Constant(layer.outputs(), *absent);
    }
    require(found == header.entries().end() || product(found->second.shape) == layer.outputs(),
            header.describe(name), " must have ", layer.outputs(), " values; save it again");
    return read_finite(header, name).reshaped<Eigen::RowMajor>();
}

/// In evaluation mode a batch normalisation is x -> scale .* x + shift.
struct unit_scaling {
    vector scale;
    vector shift;
};

inline unit_scaling read_batch_norm(const safetensors_header& header, const stored_layer& layer) {
    const double eps = parse_real(metadata_or(header, layer.name + ".eps", "1e-5"));
    const vector variance = read_per_unit(header, layer, "running_var").array() + eps;
    require((variance.array() > 0).all(), header.describe(layer.name + ".running_var"),
            " is not positive; save the model again");
    const vector scale =
        read_per_unit(header, layer, "weight", 1).array() / variance.array().sqrt();
    return {scale, read_per_unit(header, layer, "bias", 0) -
                       scale.cwiseProduct(read_per_unit(header, layer, "running_mean"))};
}

/// A batch normalisation is folded into the dense layer before or after it. Where activations
/// part it from both, it becomes a diagonal layer.
inline network<float> read_network(const safetensors_header& header,
                                   const std::vector<stored_layer>& stored,
                                   const std::vector<activation>& functions) {
    using enum stored_layer::kind;
    std::vector<dense_layer<double>> layers;
    std::optional<unit_scaling> pending;
    for (std::size_t i = 0; i < stored.size(); ++i) {
        if (stored[i].type == dense) {
            auto& layer = layers.emplace_back(
                dense_layer<double>{read_finite(header, stored[i].name + ".weight"),
                                    read_per_unit(header, stored[i], "bias", 0), functions[i]});
            if (const auto before = std::exchange(pending, std::nullopt)) {
                layer.bias += layer.weight.lazyProduct(before->shift);
                layer.weight.array().rowwise() *= before->scale.array().transpose();
            }
            continue;
        }
        const unit_scaling norm = read_batch_norm(header, stored[i]);
        if (!layers.empty() && layers.back().function.type == activation::kind::linear) {
            auto& layer = layers.back();
            layer.weight.array().colwise() *= norm.scale.array();
            layer.bias = layer.bias.cwiseProduct(norm.scale) + norm.shift;
            layer.function = functions[i];
        } else if (functions[i].type == activation::kind::linear && i + 1 < stored.size() &&
                   stored[i + 1].type == dense) {
            pending = norm;
        } else {
            const Index width = norm.scale.size();
            Index held = width * width;
            for (const auto& layer : layers) {
                held += layer.weight.size();
            }
            require(held <= max_values_in_memory, "with ", in_quotes(stored[i].name),
                    " as a diagonal layer, the weights pass the limit of 2^28");
            layers.push_back({norm.scale.asDiagonal(), norm.shift, functions[i]});
        }
    }
    std::vector<dense_layer<float>> rounded;
    for (const auto& layer : layers) {
        require((layer.weight.array().abs() <= largest_float).all() &&
                    (layer.bias.array().abs() <= largest_float).all(),
                "a batch normalisation takes the weights past single precision; save it again");
        rounded.push_back({layer.weight.cast<float>(), layer.bias.cast<float>(), layer.function});
    }
    return network<float>(std::move(rounded));
}

/// Names the layers ROLE.0, ROLE.2, ..., as a Sequential of Linear modules and activations does.
inline void add_network(tensor_file& file, const network<float>& saved, const std::string& role) {
    std::vector<std::string> functions;
    for (Index k = 0; k < saved.layer_count(); ++k) {
        const dense_layer<float> layer = saved.layer(k);
        const auto name = text(role, '.', 2 * k);
        file.tensors[name + ".weight"] = {{layer.weight.rows(), layer.weight.cols()},
                                          layer.weight.cast<double>(),
                                          number_type::f32};
        file.tensors[name + ".bias"] = {
            {layer.bias.size()}, layer.bias.cast<double>(), number_type::f32};
        functions.push_back(to_string(layer.function));
    }
    file.metadata[role + ".activations"] = join_list(functions);
}

} // namespace jeffreys::detail
