#pragma once

// Opt-in: link jeffreys::hdf5.

#include <jeffreys/io/emcee_file.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/run/stored_chain.hpp>

namespace jeffreys {

/// Does what `jeffreys export` does: writes a run folder's chain for emcee, and returns that chain.
inline stored_chain export_run(const std::filesystem::path& folder,
                               const std::filesystem::path& out, bool overwrite = false,
                               const job_monitor& monitor = {}) {
    stored_chain samples(folder);
    const auto lock = detail::output_lock::of_file(out, monitor.notices);
    detail::claim_file(out, overwrite, {});
    if (samples.steps() != samples.state.kept_steps()) {
        detail::say(
            monitor.notices,
            "warning: the run is unfinished, so the acceptance is that at its last checkpoint");
    }
    write_emcee(out, samples);
    return samples;
}

} // namespace jeffreys
