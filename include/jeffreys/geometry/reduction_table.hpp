#pragma once

#include <jeffreys/core/types.hpp>

#include <string>
#include <vector>

namespace jeffreys {

/// How a step removes its parameter.
enum class limit_kind {
    infinite,  ///< it runs away, and is held where the outputs no longer follow it
    bound,     ///< it is held on a wall of the region
    tie,       ///< it meets another, and is tied to that
    fold,      ///< it is held at a finite value at which the metric degenerates
    redundant, ///< it has no effect that the others lack, and is held where it was
};

struct reduction_step {
    std::string limit; ///< In words, such as "k_on → ∞ and k_off → ∞, with k_off / k_on finite".
    limit_kind kind = limit_kind::infinite;
    std::string parameter; ///< The one that the step removes.
    double value = 0;      ///< At which that is held, or at which a tie fits best.
    Index parameters_left = 0;
    double chi_squared = 0; ///< After the refit.
    vector fit;             ///< In the parameters of the full model.
    bool accepted = true;
};

/// What `reduce_model` did.
struct reduction_table {
    std::vector<std::string> parameter_names; ///< Of the full model, as are the next two.
    vector full_fit;
    double full_chi_squared = 0;
    Index observations = 0;
    std::vector<reduction_step> steps; ///< The last may be the best of those that were refused.
    std::string stopped_by;
    std::vector<std::string> warnings;
};

/// A line for each step, and then why it stopped, and any warnings.
std::string to_string(const reduction_table& table);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/reduction_table.ipp>
#endif
