#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/statistics/principal_axes.hpp>

#include <functional>
#include <string>
#include <vector>

namespace jeffreys {

/// One stage of a decoder. `map` takes codes, one a row, to their values there.
struct layer_view {
    std::string name;
    std::function<matrix(const matrix_view&)> map;
};

/// The code, the hidden layers if the decoder shows any, and the output, in that order.
template <decoder Decoder>
std::vector<layer_view> layer_views(const Decoder& map) {
    std::vector<layer_view> views{{"code", [](const matrix_view& codes) { return matrix(codes); }}};
    const auto add = [&](const std::string& name, const auto& stage) {
        views.push_back({name, [stage](const matrix_view& codes) { return decode(stage, codes); }});
    };
    if constexpr (layered_decoder<Decoder>) {
        for (Index count = 1; count < map.layer_count(); ++count) {
            add(detail::text("hidden layer ", count), map.first_layers(count));
        }
    }
    add("output", map);
    return views;
}

/// The widths of the same samples at each of `layer_views(map)`.
template <decoder Decoder, sample_source Source, executor Executor = serial_executor>
std::vector<manifold_widths> layer_widths(const Decoder& map, const Source& samples,
                                          const axes_options& options = {},
                                          const Executor& runner = {}) {
    std::vector<manifold_widths> widths;
    for (const layer_view& layer : layer_views(map)) {
        widths.push_back(find_principal_axes(samples, layer.map, options, runner));
    }
    return widths;
}

} // namespace jeffreys
