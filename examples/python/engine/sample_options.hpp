#pragma once

#include "keywords.hpp"
#include "session.hpp"

#include <jeffreys/run/sample_options.hpp>

namespace engine {

/// What every long job takes.
template <class Job>
    requires requires(Job job) { job.monitor; }
void attend(Job& job, session& calls) {
    job.monitor = calls.monitor();
    job.stop_on_signal = calls.heeds_signals;
}

inline jf::sample_options sample_options_of(const keywords& words, session& calls) {
    jf::sample_options options;
    attend(options, calls);
    words.read_volume(options);
    words.read("folder", options.folder);
    words.read("move", options.move);
    words.read("walkers", options.walkers);
    words.read("temperatures", options.temperatures);
    words.read("hottest", options.hottest);
    words.read("adapt_ladder", options.adapt_ladder);
    words.read("volume", options.volume);
    words.read("warmup", options.warmup);
    words.read("steps", options.steps);
    words.read("thin", options.thin);
    words.read("seed", options.seed);
    words.read("target_acceptance", options.target_acceptance);
    words.read("threads", options.threads);
    words.read("wall_time", options.wall_time);
    words.read("target_ess", options.target_ess);
    words.read("checkpoint_every", options.checkpoint_every);
    words.read("resume", options.resume);
    words.read("overwrite", options.overwrite);
    words.read("parameter_names", options.parameter_names);
    options.criteria = words.criteria();
    options.start = words.rows("start");
    calls.rejects_failures = words.get<bool>("reject_failures");
    options.failures = calls.rejects_failures ? jf::on_failure::reject : jf::on_failure::stop;
    return options;
}

} // namespace engine
