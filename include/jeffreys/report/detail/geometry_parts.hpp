#pragma once

// The parts of write_geometry that see the decoder only through its layers.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/layers.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/report/detail/geometry_folder.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// The codes that the figures show. All but the samples may be empty.
struct shown_codes {
    matrix samples;
    matrix data;
    matrix corners;
    matrix eigen_images;
};

inline json write_layer(const described_arrays& out, Index number, const layer_view& layer,
                        const manifold_widths& widths, const shown_codes& shown,
                        const matrix& all_codes, const executor_view& runner) {
    const Index axes = std::clamp<Index>(widths.widths.size(), 2, 5);
    const auto put = [&](const char* name, const matrix& codes) {
        out.put(text("layer_", number, '_', name),
                finite_rows(project_codes(layer, widths, codes, axes, runner)));
    };
    put("samples", shown.samples);
    put("data", shown.data);
    put("corners", shown.corners);
    put("eigen_images", shown.eigen_images);
    matrix table(widths.widths.size(), 3);
    table << widths.widths, widths.width_errors, widths.ranges;
    out.put(text("layer_", number, "_widths"), table);
    return {{"name", layer.name},
            {"size", widths.mean.size()},
            {"width_ratio", widths.ratio ? widths.ratio->value : not_a_number},
            {"width_ratio_error", widths.ratio ? widths.ratio->error : not_a_number},
            {"radius_ratio", all_codes.rows() > 0
                                 ? radius_ratio(layer.map, widths, all_codes, runner)
                                 : not_a_number}};
}

/// From each tenth of the data along the first axis, the median example along the second:
/// where it lies, and what it looks like.
inline void write_examples(const described_arrays& out, const layer_view& output,
                           const manifold_widths& widths, const matrix& codes,
                           const matrix& originals, const executor_view& runner) {
    const matrix positions = project_codes(output, widths, codes, 2, runner);
    const matrix places = positions.array().isFinite().select(positions, -infinity);
    const auto order = descending_order(-places.col(0));
    const Index count = std::min<Index>(codes.rows(), 10);
    matrix chosen(count, codes.cols());
    matrix chosen_originals(originals.rows() > 0 ? count : 0, widths.mean.size());
    for (Index i = 0; i < count; ++i) {
        const auto tenth = order.begin() + i * codes.rows() / count;
        vector heights((i + 1) * codes.rows() / count - i * codes.rows() / count);
        std::transform(tenth, tenth + heights.size(), heights.begin(),
                       [&](Index j) { return places(j, 1); });
        const Index row = tenth[descending_order(heights).begin()[heights.size() / 2]];
        chosen.row(i) = codes.row(row);
        if (originals.rows() > 0) {
            chosen_originals.row(i) = originals.row(row);
        }
    }
    out.put("example_positions", project_codes(output, widths, chosen, 2, runner));
    out.put("originals", chosen_originals);
    out.put("reconstructions", rows_or_nan(output.map, chosen, widths.mean.size()));
}

/// The first walker at ten steps, evenly spaced.
template <sample_source Source>
matrix walker_snapshots(const Source& samples) {
    matrix codes(std::min<Index>(samples.steps(), 10), samples.dimension());
    for (Index i = 0; i < codes.rows(); ++i) {
        codes.row(i) = samples.read_steps(i * samples.steps() / codes.rows(), 1).row(0);
    }
    return codes;
}

/// At most `limit` of the numbers 1 to `count`, evenly spaced.
inline std::vector<Index> spaced_layers(Index count, Index limit) {
    std::vector<Index> numbers(static_cast<std::size_t>(std::clamp<Index>(limit, 0, count)));
    for (Index i = 0; Index & number : numbers) {
        number = 1 + (2 * i++ + 1) * count / (2 * std::ssize(numbers));
    }
    return numbers;
}

/// The code, those hidden layers, and the output.
inline std::vector<layer_view> shown_layers(const std::vector<layer_view>& all, Index limit) {
    std::vector<layer_view> shown{all.front()};
    for (const Index number : spaced_layers(std::ssize(all) - 2, limit)) {
        shown.push_back(all.begin()[number]);
    }
    shown.push_back(all.back());
    return shown;
}

} // namespace jeffreys::detail
