#pragma once

#include <jeffreys/io/detail/npy_header.hpp>
#include <jeffreys/run/describe_graph.hpp>
#include <jeffreys/run/detail/arithmetic_budget.hpp>
#include <jeffreys/run/detail/rank_survey.hpp>

namespace jeffreys {

JEFFREYS_INLINE std::string describe_graph(const loaded_decoder& map) {
    using detail::text;
    const detail::known_model& known = known_of(map);
    const auto* steps = map.target<graph>();
    if (steps == nullptr) {
        detail::refuse(detail::prefix_of(known), "it holds no graph; call inspect_model");
    }
    const Index dimension = map.input_size();
    const detail::rank_survey survey(map, matrix(0, dimension), dimension);
    return text(
        std::setprecision(3), "Decoder: ", detail::in_quotes(known.record.input), " (", dimension,
        ") to ", detail::in_quotes(known.record.output), ' ',
        detail::shape_text(steps->output_shape()), ", ", map.smooth() ? "smooth" : "with kinks",
        "\nCost:    ", detail::output_cost(map) / 1e6, " million multiply-adds for an output, and ",
        dimension + 1, " times that for a log volume\nRank:    ",
        !survey.mostly_falls_short() ? text(dimension, " of ", dimension)
        : survey.median > 0          ? text(survey.finding(), "; use --rank ", survey.median)
                                     : survey.finding(),
        '\n');
}

} // namespace jeffreys
