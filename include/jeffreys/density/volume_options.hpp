#pragma once

#include <jeffreys/core/types.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <string>

namespace jeffreys {

/// What a decoder's outputs are: means with unit variance, probabilities, or expected counts.
enum class noise_model { gaussian, bernoulli, poisson };

inline constexpr std::array noise_names{"gaussian", "bernoulli", "poisson"};

inline std::string to_string(noise_model noise) {
    return noise_names[static_cast<std::size_t>(noise)];
}

/// Only the full rank with the exponent 1 gives a density that is independent of coordinates.
struct volume_options {
    std::optional<Index>
        rank{};          ///< The volume is the product of this many largest singular values.
    double exponent = 1; ///< The density is the volume to this power.
    noise_model noise = noise_model::gaussian;
};

} // namespace jeffreys
