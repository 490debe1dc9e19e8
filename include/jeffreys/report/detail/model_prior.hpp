#pragma once

// No model file states a prior, so the report says what it took for one.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/report/geometry_options.hpp>
#include <jeffreys/run/detail/code_range.hpp>

namespace jeffreys::detail {

/// Those of a VAE vary by 1 or less in every direction, around 0.
inline bool could_be_standard_normal(const matrix& codes) {
    return codes.colwise().squaredNorm().maxCoeff() < 2 * static_cast<double>(codes.rows());
}

/// A network or graph gets a standard normal, unless its codes or its box rule that out. Then it
/// gets its codes. Any other decoder is left with its region.
inline void choose_prior(geometry_options& shown, const known_model& model,
                         const any_region& area) {
    const matrix& codes = model.codes.rows() > 0 ? model.codes : shown.data_codes;
    const bool normal =
        !code_range(model) && (codes.rows() == 0 || could_be_standard_normal(codes));
    const matrix draws = random_stream(0).normals(shown.jacobians, model.decoder.input_size());
    Index inside = 0;
    for (const auto draw : draws.rowwise()) {
        inside += area(draw.transpose()) > -infinity ? 1 : 0;
    }
    if (normal && is_made_of_weights(model.decoder) && 10 * inside >= draws.rows()) {
        shown.prior_draws = draws;
        shown.prior_name = "a standard normal";
    } else if (codes.rows() > 0) {
        shown.prior_draws = codes;
        shown.prior_name = "the data's codes";
    }
}

} // namespace jeffreys::detail
