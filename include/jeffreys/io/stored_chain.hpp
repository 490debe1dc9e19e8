#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/folder_layout.hpp>
#include <jeffreys/io/npy.hpp>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

namespace jeffreys {

/// The chain of a run folder, read a part at a time. It has the steps that were whole when it was
/// opened, so the run may still be going on.
class stored_chain {
public:
    explicit stored_chain(const std::filesystem::path& folder)
        : state(load_checkpoint(checked(folder) / detail::checkpoint_name).state),
          points_(open(folder / "chain.npy", walkers(), dimension())),
          log_prob_(open(folder / "log_prob.npy", walkers())),
          log_likelihood_(open(folder / "log_likelihood.npy", state.rungs(), walkers())),
          steps_(std::min({points_.rows(), log_prob_.rows(), log_likelihood_.rows()})) {
        if (blob_size() > 0) {
            blobs_ = open(folder / "blobs.npy", walkers(), blob_size());
            steps_ = std::min(steps_, blobs_->rows());
        }
    }

    Index steps() const { return steps_; }
    Index walkers() const { return state.walkers_per_rung(); }
    Index dimension() const { return state.dimension(); }
    Index blob_size() const { return state.walkers.tempered.blobs.cols(); }
    const vector& betas() const { return state.betas; }

    matrix read_steps(Index first, Index count) const {
        return by_walker(points_.read(first, count), dimension());
    }
    matrix read_log_prob(Index first, Index count) const { return log_prob_.read(first, count); }
    matrix read_log_likelihood(Index first, Index count) const {
        return log_likelihood_.read(first, count);
    }

    matrix read_blobs(Index first, Index count) const {
        return blobs_ ? by_walker(blobs_->read(first, count), blob_size())
                      : matrix(count * walkers(), 0);
    }

    sampler_state state; ///< At the latest checkpoint.

private:
    static std::filesystem::path checked(const std::filesystem::path& folder) {
        detail::require(
            detail::holds_run(folder), folder.string(),
            " is not a run folder: it has no checkpoint; give the folder that a run wrote");
        return folder;
    }

    static npy_reader open(const std::filesystem::path& path, std::same_as<Index> auto... sizes) {
        npy_reader reader(path);
        const std::vector<Index> expected{reader.rows(), sizes...};
        detail::require(reader.shape() == expected, path.string(), " has the shape ",
                        detail::shape_text(reader.shape()), ", and the checkpoint needs ",
                        detail::shape_text(expected), "; the files are of different runs");
        return reader;
    }

    matrix by_walker(matrix values, Index width) const {
        values.resize(values.rows() * walkers(),
                      width); // the size is unchanged, so the values stay
        return values;
    }

    npy_reader points_;
    npy_reader log_prob_;
    npy_reader log_likelihood_;
    std::optional<npy_reader> blobs_;
    Index steps_;
};

static_assert(chain_source<stored_chain>);

} // namespace jeffreys
