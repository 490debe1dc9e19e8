#pragma once

#include <jeffreys/run/loaded_decoder.hpp>

#include <string>

namespace jeffreys {

/// The lines in which `jeffreys inspect` shows a loaded graph: its cut, its cost and its rank.
std::string describe_graph(const loaded_decoder& map);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/describe_graph.ipp>
#endif
