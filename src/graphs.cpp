// Graphs of convolutions, normalisations and the like.

#include <jeffreys/model/detail/graph/builder.ipp>
#include <jeffreys/model/detail/graph/packed_graph.ipp>
