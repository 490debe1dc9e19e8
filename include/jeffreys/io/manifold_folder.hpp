#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/geometry_files.hpp>
#include <jeffreys/io/manifold_summary.hpp>
#include <jeffreys/io/run_folder.hpp>
#include <jeffreys/io/stored_chain.hpp>

#include <filesystem>

namespace jeffreys {

struct manifold_options {
    folder_options folder{};
    geometry_options geometry{};
};

/// run_to_folder for a sampler of a Jeffreys density. The verdict is on the manifold, the summary
/// has its widths, and the folder has the numbers from which `jeffreys report` draws its geometry.
template <detail::manifold_sampler Sampler, observer_of<detail::folder_writer>... Observers>
run_summary manifold_to_folder(const std::filesystem::path& folder, Sampler& some,
                               const matrix_view& start, const run_plan& plan,
                               const manifold_options& options = {}, Observers&&... observers) {
    detail::folder_run run(folder, some, start, plan, options.folder);
    run.advance(observers...);
    const auto found =
        detail::measure_manifold(folder, run, some, options.geometry.codes, no_progress{});
    if (found.widths) {
        write_geometry(folder, some.target().decoder(), some.target().reference(),
                       stored_chain(folder), *found.widths, options.geometry, some.runner());
    }
    run.write(found.summary);
    return found.summary;
}

} // namespace jeffreys
