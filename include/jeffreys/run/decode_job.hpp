#pragma once

#include <jeffreys/core/executors.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/run/loaded_decoder.hpp>

#include <filesystem>

namespace jeffreys {

struct decode_job {
    std::filesystem::path points{}; ///< An npy file with points along its last axis.
    std::filesystem::path out{};    ///< Gets the same axes, with outputs along the last.
    bool overwrite = false;
    bool stop_on_signal = false; ///< SIGINT and SIGTERM throw `interrupted`.
    job_monitor monitor{};
};

struct decode_summary {
    Index points;
    Index failures; ///< Points with a NaN or an infinity among their outputs.
};

/// Does what `jeffreys decode` does: writes the outputs at each point of a file, flat and in the
/// model's own order. It holds only a few blocks of them at once.
decode_summary decode_to_file(const loaded_decoder& map, const decode_job& job,
                              const executor_view& runner = serial_executor{});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/decode_job.ipp>
#endif
