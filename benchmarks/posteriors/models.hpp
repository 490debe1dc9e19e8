#pragma once

// Twelve posteriors of posteriordb, as a user of the library would write them. Nothing here
// depends on the sampler.

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/constraints.hpp>

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace posteriors {

inline constexpr std::array names{"autoregression", "correlated",    "counts", "diamonds",
                                  "earnings",       "eight_schools", "garch",  "kidiq",
                                  "kilpisjarvi",    "lynx",          "markov", "mixture"};

struct model {
    jeffreys::constraints parameters;
    jeffreys::any_density density; ///< Of the parameters, without the Jacobian.

    /// From a point to the quantities that have reference moments.
    std::function<jeffreys::vector(const jeffreys::vector&)> quantities =
        [](const jeffreys::vector& point) { return point; };
    std::vector<std::string> quantity_names{};
    jeffreys::vector mean{};
    jeffreys::vector sd{};
};

/// Reads NAME.json from the folder, for its data and its reference moments.
model load(const std::filesystem::path& folder, const std::string& name);

/// The log density in free coordinates, as a sampler with these constraints sees it.
double free_value(model& posterior, const jeffreys::vector& free);
double free_value_and_gradient(model& posterior, const jeffreys::vector& free,
                               jeffreys::vector& gradient);

/// The quantities of points, one a row.
jeffreys::matrix quantities_of(const model& posterior, const jeffreys::matrix_view& points);

/// How far samples are from the reference, in the worst quantity.
struct errors {
    double mean;         ///< In reference standard deviations.
    double sd_ratio;     ///< The one furthest from 1.
    std::string worst{}; ///< The quantity with the larger of these errors.

    bool right() const { return mean <= 0.2 && sd_ratio >= 0.8 && sd_ratio <= 1.2; }
};

errors errors_of(const model& posterior, const jeffreys::matrix_view& quantities);

} // namespace posteriors
