#pragma once

#include <jeffreys/core/executors.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/run/example_set.hpp>
#include <jeffreys/run/training_settings.hpp>

namespace jeffreys {

/// Does what `jeffreys train` does: trains with checkpoints, and writes a model with its codes.
training_summary train_to_file(const example_set& data, const training_job& job,
                               const executor_view& runner = serial_executor{});

/// The same for one more layer on the codes of `outer`, which was read from `source`.
training_summary reduce_to_file(const model& outer, const std::filesystem::path& source,
                                const training_job& job,
                                const executor_view& runner = serial_executor{});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/training_job.ipp>
#endif
