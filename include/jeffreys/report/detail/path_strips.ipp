#pragma once

#include <jeffreys/density/with_volume.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/report/detail/picture_layout.hpp>
#include <jeffreys/report/path_strips.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>

#include <algorithm>
#include <vector>

namespace jeffreys {

JEFFREYS_INLINE void write_path_strips(const loaded_decoder& map, const geodesic_job& job,
                                       const geodesic_summary& summary,
                                       const strip_options& options) {
    constexpr Index frames = 10;
    const Index pairs = std::min(options.pairs, std::ssize(summary.paths));
    if (pairs <= 0) {
        return;
    }
    const detail::job_control control(job.stop_on_signal);
    const auto lock = detail::output_lock::of_folder(job.folder, job.monitor.notices);
    const any_decoder noisy = with_volume(map, {.noise = job.noise});
    matrix outputs(pairs * 2 * frames, map.output_size());
    detail::json shown = detail::json::array();
    for (Index i = 0; i < pairs; ++i) {
        detail::stage_of(job.monitor, "strips")(i, pairs);
        const shortest_path& path = summary.paths.begin()[i];
        // The line is measured no more finely than the path was.
        const double share = path.settled() ? job.tolerance : 0.02;
        const shortest_path line =
            measure_path(noisy, path.evenly_spaced(2), std::min(share, 0.02));
        const shortest_path finer = measure_path(noisy, path.knots, 0.02);
        outputs.middleRows(2 * i * frames, frames) = decode(map, finer.evenly_spaced(frames));
        outputs.middleRows((2 * i + 1) * frames, frames) = decode(map, line.evenly_spaced(frames));
        shown.push_back(
            {{"length", path.length()}, {"settled", path.settled()}, {"line", line.length()}});
    }
    const auto* steps = map.target<graph>();
    const detail::json picture = detail::describe_picture(
        steps != nullptr ? steps->output_shape() : std::vector{map.output_size()}, outputs);

    detail::path_list inputs = known_of(map).files;
    inputs.insert(inputs.end(), {job.from, job.to, job.samples});
    const detail::output_folder folder(job.folder, inputs);
    folder.write_array("strips/outputs.npy", outputs, {pairs, 2, frames, map.output_size()});
    folder.write("strips/strips.json", [&](const std::filesystem::path& name) {
        const detail::json record{{"format_version", 1}, {"picture", picture}, {"pairs", shown}};
        detail::replace_file(name, record.dump(2) + '\n');
    });
    if (options.draw) {
        folder.write_report(options.draw);
    }
}

} // namespace jeffreys
