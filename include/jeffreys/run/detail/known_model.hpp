#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/model/output_noise.hpp>

#include <optional>
#include <vector>

namespace jeffreys::detail {

/// A decoder, with whatever else is known of its model.
struct known_model {
    any_decoder decoder;
    std::optional<network<float>> encoder{};
    matrix codes{};
    std::optional<box> bounds{};
    std::optional<int> label{};
    std::vector<std::string> warnings{};
};

template <std::floating_point Scalar>
const network<Scalar>* network_in(const any_decoder& map) {
    const auto* plain = map.target<network<Scalar>>();
    return plain != nullptr ? plain : map.target<coin_angles<Scalar>>();
}

/// Calls action(network) if the decoder is a network of either precision.
template <std::invocable<const network<float>&> Action>
bool with_network(const any_decoder& map, const Action& action) {
    const auto* single = network_in<float>(map);
    const auto* precise = network_in<double>(map);
    if (single != nullptr) {
        action(*single);
    } else if (precise != nullptr) {
        action(*precise);
    }
    return single != nullptr || precise != nullptr;
}

} // namespace jeffreys::detail
