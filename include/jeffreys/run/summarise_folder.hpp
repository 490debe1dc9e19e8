#pragma once

#include <jeffreys/statistics/chain_summary.hpp>

#include <filesystem>

namespace jeffreys {

/// Does what `jeffreys summary` does, for the folder of a run or of a regression. It writes
/// nothing, and the run may still be going on. The verdict is the one in summary.json, unless that
/// is missing or names no criteria: then the chain is judged now.
chain_summary summarise_folder(const std::filesystem::path& folder);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/summarise_folder.ipp>
#endif
