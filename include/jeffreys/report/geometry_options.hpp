#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/model/network.hpp>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace jeffreys {

/// What else to place on the manifold. Each matrix has one item a row, and may be empty.
struct geometry_options {
    matrix codes{};                          ///< of the data
    matrix data{};                           ///< some of the data themselves
    matrix data_codes{};                     ///< the codes of those; found if they are not given
    std::optional<network<float>> encoder{}; ///< without one, codes are fitted
    matrix other_outputs{}; ///< decoded samples of another manifold in the same space
    /// Whether outputs that could be square images are drawn so. By default a network's are.
    std::optional<bool> images{};
    std::vector<Index> output_shape{}; ///< gives pictures their sides and colours
    Index samples = 50'000;            ///< at most; fewer also thin the spectra, depths and corners
    Index hidden_layers = 1000;        ///< at most, evenly spaced
    Index rank = 0; ///< widths at each layer; 0 for as many as there are coordinates

    vector classes{}; ///< a label for each of `data`
    /// Draws from the model's own prior, and what to call it. By default, from a proper region.
    matrix prior_draws{};
    std::string prior_name{};
    std::optional<std::array<Index, 2>> plane{}; ///< the coordinates of the latent map
    std::string headline{};                      ///< by default, that of `judge_shape`
    /// About how many each of the sheet of samples, the map, the boundary and the curvature take.
    Index jacobians = 1000;
    bool paths = true; ///< Whether to search for paths and folds, at thousands of solves each.
};

} // namespace jeffreys
