#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/report/detail/geometry_folder.hpp>

#include <filesystem>
#include <vector>

namespace jeffreys {
namespace detail {

template <decoder Decoder>
void write_slice_files(const std::filesystem::path& folder, const Decoder& map,
                       const std::vector<slice>& slices, const slice_options& options,
                       const executor_view& runner) {
    const described_arrays out(folder / "geometry", "slices");
    vector widths(std::ssize(slices));
    for (Index k = 0; k < widths.size(); ++k) {
        const slice& section = slices.begin()[k];
        widths[k] = section.width;
        if (k + 1 < widths.size()) {
            // Along this slice's direction and the next one's, from the centres of their slabs.
            const slice& next = slices.begin()[k + 1];
            matrix positions(section.points.rows(), 2);
            for_row_blocks(
                runner, positions.rows(), map.output_size(), [&](Index first, Index count) {
                    const matrix outputs = decode(map, section.points.middleRows(first, count));
                    for (Index i = 0; i < count; ++i) {
                        positions(first + i, 0) =
                            outputs.row(i).dot(section.direction) - section.cut;
                        positions(first + i, 1) = outputs.row(i).dot(next.direction) - next.cut;
                    }
                });
            out.put(text("slice_", k), positions);
        }
    }
    out.put_list("slice_widths", widths);
    out.finish({{"thickness", options.thickness},
                {"cut", options.cut == slice_cut::midpoint ? "midpoint" : "densest section"}});
}

} // namespace detail

/// Slices the manifold, adds the result to the report of the run in `folder`, and returns it.
template <decoder Decoder, region Region, sample_source Source, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
std::vector<slice> write_slices(const std::filesystem::path& folder, const Decoder& map,
                                const Region& area, const Source& samples,
                                const slice_options& options = {}, const Executor& runner = {},
                                Progress&& progress = {}) {
    auto slices = slice_manifold(map, area, samples, options, runner, progress);
    detail::write_slice_files(folder, map, slices, options, runner);
    return slices;
}

} // namespace jeffreys
