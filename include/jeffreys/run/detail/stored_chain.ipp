#pragma once

#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/stored_chain.hpp>

#include <algorithm>
#include <vector>

namespace jeffreys {
namespace detail {

npy_reader open_steps(const std::filesystem::path& path, std::same_as<Index> auto... sizes) {
    npy_reader reader = open_whole_rows(path);
    const std::vector<Index> expected{reader.rows(), sizes...};
    require(reader.shape() == expected, path.string(), " has the shape ",
            shape_text(reader.shape()), ", and the checkpoint needs ", shape_text(expected),
            "; the files are of different runs");
    return reader;
}

inline matrix by_walker(matrix values, Index walkers, Index width) {
    values.resize(values.rows() * walkers, width); // the size is unchanged, so the values stay
    return values;
}

} // namespace detail

JEFFREYS_INLINE stored_chain::stored_chain(const std::filesystem::path& folder)
    : state(load_checkpoint(detail::checked_run(folder) / detail::checkpoint_name).state),
      points_(detail::open_steps(folder / "chain.npy", walkers(), dimension())),
      log_prob_(detail::open_steps(folder / "log_prob.npy", walkers())),
      log_likelihood_(detail::open_steps(folder / "log_likelihood.npy", state.rungs(), walkers())),
      steps_(std::min({points_.rows(), log_prob_.rows(), log_likelihood_.rows()})) {
    if (blob_size() > 0) {
        blobs_ = detail::open_steps(folder / "blobs.npy", walkers(), blob_size());
        steps_ = std::min(steps_, blobs_->rows());
    }
    detail::require(steps_ >= state.kept_steps(), folder.string(), " has ", steps_,
                    " whole steps, and its checkpoint counts ", state.kept_steps(),
                    ", so a file is truncated; copy the folder again");
}

JEFFREYS_INLINE matrix stored_chain::read_steps(Index first, Index count) const {
    return detail::by_walker(points_.read(first, count), walkers(), dimension());
}

JEFFREYS_INLINE matrix stored_chain::read_blobs(Index first, Index count) const {
    return blobs_ ? detail::by_walker(blobs_->read(first, count), walkers(), blob_size())
                  : matrix(count * walkers(), 0);
}

} // namespace jeffreys
