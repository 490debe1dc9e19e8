#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/network.hpp>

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

/// Calls action(network) if the decoder is a network of either precision.
template <std::invocable<const network<float>&> Action>
bool with_network(const any_decoder& map, const Action& action) {
    const auto* single = map.target<network<float>>();
    const auto* precise = map.target<network<double>>();
    if (single != nullptr) {
        action(*single);
    } else if (precise != nullptr) {
        action(*precise);
    }
    return single != nullptr || precise != nullptr;
}

} // namespace jeffreys::detail
