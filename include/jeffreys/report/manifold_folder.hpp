#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/convergence.hpp>
#include <jeffreys/io/widths_file.hpp>
#include <jeffreys/report/geometry_files.hpp>
#include <jeffreys/run/detail/measure_shape.hpp>
#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/run/stored_chain.hpp>

#include <filesystem>

namespace jeffreys {

struct manifold_options {
    folder_options folder{};
    geometry_options geometry{};
};

/// run_to_folder for a sampler of a Jeffreys density. The verdict is on the manifold, the summary
/// has its widths, and the folder has the numbers from which `jeffreys report` draws its geometry.
template <detail::manifold_sampler Sampler, observer_of<detail::growing_chain>... Observers>
run_summary manifold_to_folder(const std::filesystem::path& folder, Sampler& some,
                               const matrix_view& start, const run_plan& plan,
                               const manifold_options& options = {}, Observers&&... observers) {
    auto job = detail::job_for(folder, some, start, plan, options.folder, observers...);
    job.manifold.emplace(detail::manifold_of(some, options.geometry.codes));
    job.before_summary = [&](const manifold_run& run) {
        if (run.widths) {
            geometry_options shown = options.geometry;
            if (shown.headline.empty() && run.summary.shape) {
                shown.headline = run.summary.shape->sentence;
            }
            if (job.manifold->kept && shown.jacobians == geometry_options{}.jacobians) {
                shown.jacobians =
                    detail::spare_jacobians(run.chain.state.evaluations, shown.jacobians);
                shown.paths = false;
            }
            shown.paths = shown.paths && detail::has_plain_coordinates(some.options());
            write_geometry(folder, job.manifold->map, some.target().reference(), run.chain,
                           *run.widths, shown, some.runner());
        }
    };
    return detail::with_json(detail::carry_out(job).summary);
}

} // namespace jeffreys
