#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/report/detail/geometry_folder.hpp>
#include <jeffreys/report/geometry_options.hpp>

#include <optional>

namespace jeffreys::detail {

/// What write_geometry knows, with its types erased.
struct sampled_manifold {
    any_decoder map;
    std::optional<any_region> area; ///< Empty for a user's own kind.
    const matrix& samples;
    const manifold_widths& widths; ///< With at least two axes, if there are as many outputs.
    const matrix& codes;           ///< Of the data.
    const matrix& data_codes;      ///< Those of `options.data`.
    const geometry_options& options;
    executor_view runner;

    layer_view output() const {
        return {"output", [this](const matrix_view& points) { return decode(map, points); }};
    }

    Index rank() const { return options.rank > 0 ? options.rank : map.input_size(); }
};

} // namespace jeffreys::detail
