#pragma once

#include <jeffreys/run/folder_options.hpp>
#include <jeffreys/sampling/any_target.hpp>
#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/state.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace jeffreys {

struct stepped_options {
    Index walkers = 0;
    Index dimension = 0;
    std::optional<Index> temperatures{};
    std::optional<double> hottest{};
    std::optional<std::uint64_t>
        seed{};                   ///< Unless given, that of the run which is resumed, or else
    std::uint64_t spare_seed = 0; ///< this one.
    bool allow_few_walkers = false;
    std::filesystem::path folder{}; ///< Without one, nothing is written.
    folder_options files{};
    bool stop_on_signal = false; ///< SIGINT and SIGTERM cut short the judging of a folder's chain.
};

/// A run in emcee's manner. It has no plan: its owner takes some steps at a time, and declares
/// afterwards which were warm-up. So nothing is tuned, and it suits the ensemble moves.
class stepped_run {
public:
    /// Opens the folder's run if `files.resume` asks for that, and there is one.
    stepped_run(const any_target& target, const any_move& move, const stepped_options& options);
    stepped_run(const stepped_run&) = delete;
    stepped_run& operator=(const stepped_run&) = delete;
    ~stepped_run();

    /// It has no walkers until they are placed or resumed.
    const sampler_state& state() const;

    /// Puts the walkers of every rung at these points. The chain and its counts go on.
    void place(const matrix_view& points);

    /// Takes `count` times `thin` steps, and shows `keep` the last of every `thin`. After an
    /// exception the state is the last that was shown. A folder is locked from here to `save`.
    void advance(Index count, Index thin, const std::function<void(const sampler_state&)>& keep);

    /// The same for steps that belong in no chain.
    void skip(Index steps);

    /// All steps so far become warm-up. The next `advance` replaces the folder's chain.
    void forget();

    /// Writes the folder's checkpoint and summary, if steps were taken, and unlocks it. Unless the
    /// chain is `judged`, which takes a while, the summary says that it was not.
    void save(bool judged = true);

private:
    struct parts;

    std::unique_ptr<parts> parts_;
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/stepped_run.ipp>
#endif
