#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/stopwatch.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/detail/appended_npy.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/detail/step_record.hpp>

#include <chrono>
#include <deque>
#include <filesystem>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The names and shapes of the files that hold the steps kept so far.
inline std::vector<std::pair<std::string, std::vector<Index>>>
chain_shapes(const sampler_state& state) {
    const Index steps = state.kept_steps();
    const Index walkers = state.walkers_per_rung();
    std::vector<std::pair<std::string, std::vector<Index>>> shapes{
        {"chain.npy", {steps, walkers, state.chain_dimension()}},
        {"log_prob.npy", {steps, walkers}},
        {"log_likelihood.npy", {steps, state.rungs(), walkers}}};
    if (const Index blob_size = state.walkers.tempered.blobs.cols(); blob_size > 0) {
        shapes.push_back({"blobs.npy", {steps, walkers, blob_size}});
    }
    return shapes;
}

/// The observer that streams a run to its folder and checkpoints it. It can read the chain back.
class folder_writer {
public:
    /// Cuts the files back to the steps of the checkpoint.
    folder_writer(std::filesystem::path folder, checkpoint progress,
                  std::chrono::duration<double> interval)
        : folder_(std::move(folder)), progress_(std::move(progress)), interval_(interval.count()) {
        for (const auto& [name, shape] : chain_shapes(progress_.state)) {
            files_.emplace_back(folder_ / name, shape);
        }
    }

    void operator()(const sampler_state& state) {
        if (state.kept()) {
            const step_record record(state, 0, scratch_);
            files_[0].append(record.points);
            files_[1].append(record.log_prob);
            files_[2].append(record.log_likelihood);
            if (record.blobs.size() > 0) {
                files_[3].append(record.blobs);
            }
        }
        // The checkpoint at the end of warm-up gives readers the frozen ladder.
        if (saved_.seconds() >= interval_ || state.step == state.plan.warmup) {
            save(state);
        } else if (flushed_.seconds() >= 1 ||
                   files_[0].waiting_bytes() + files_[2].waiting_bytes() >= Index{1} << 20) {
            flush();
        }
    }

    void flush() const {
        for (auto& file : files_) {
            file.flush();
        }
        flushed_ = {};
    }

    /// The chain reaches the disk before the checkpoint that counts its steps.
    void save(const sampler_state& state) {
        for (auto& file : files_) {
            file.sync();
        }
        progress_.state = state;
        progress_.seconds = earlier_seconds_ + started_.seconds();
        save_checkpoint(folder_ / checkpoint_name, progress_);
        saved_ = flushed_ = {};
    }

    const checkpoint& saved() const { return progress_; }
    Index steps() const { return progress_.state.kept_steps(); }

    matrix read_steps(Index first, Index count) const {
        matrix points = read("chain.npy", first, count);
        points.resize(count * progress_.state.walkers_per_rung(),
                      progress_.state.chain_dimension());
        return points;
    }
    matrix read_log_prob(Index first, Index count) const {
        return read("log_prob.npy", first, count);
    }
    matrix read_log_likelihood(Index first, Index count) const {
        return read("log_likelihood.npy", first, count);
    }

private:
    matrix read(const char* name, Index first, Index count) const {
        const std::scoped_lock alone(reading_);
        flush();
        return npy_reader(folder_ / name).read(first, count);
    }

    std::filesystem::path folder_;
    checkpoint progress_;
    double interval_;
    double earlier_seconds_ = progress_.seconds;
    stopwatch started_;
    stopwatch saved_;
    mutable stopwatch flushed_;
    mutable std::deque<appended_npy> files_;
    mutable std::mutex reading_;
    vector scratch_;
};

static_assert(observer<folder_writer>);

} // namespace jeffreys::detail
