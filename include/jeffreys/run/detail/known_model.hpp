#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/graph.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/run/model_record.hpp>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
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
    std::vector<std::filesystem::path> files{}; ///< That it was read from, the model's own first.

    // Of a graph from a file. A function, so that jobs need no ONNX reader.
    model_record record{};
    std::function<void(const std::filesystem::path&)> save_graph{};
};

inline known_model known_from(const model& given) {
    return {given.decoder, given.encoder, given.codes, given.bounds, given.label, given.warnings};
}

/// The start of a message about the model.
inline std::string prefix_of(const known_model& known) {
    return known.files.empty() ? "" : known.files.front().string() + ": ";
}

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

/// A network or a graph, which takes any point, on any number of threads.
inline bool is_made_of_weights(const any_decoder& map) {
    return network_in<float>(map) != nullptr || network_in<double>(map) != nullptr ||
           map.target<graph>() != nullptr;
}

} // namespace jeffreys::detail
