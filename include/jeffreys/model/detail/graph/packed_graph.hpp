#pragma once

#include <jeffreys/model/detail/graph/draft.hpp>
#include <jeffreys/model/graph.hpp>

#include <vector>

namespace jeffreys::detail {

/// Rounds the steps to float. Output i is unit order[i] of the last.
graph pack_graph(std::vector<step_draft> drafts, std::vector<unit_index> order,
                 std::vector<Index> shape, double weight_rounding);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/model/detail/graph/packed_graph.ipp>
#endif
