#pragma once

// The manifold boundary approximation, of Transtrum and Qiu.

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/detail/partial_model.hpp>
#include <jeffreys/geometry/reduce_options.hpp>
#include <jeffreys/geometry/reduction_table.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/parameters.hpp>

#include <utility>

namespace jeffreys {

template <decoder Decoder>
struct reduced_model {
    reduction_table table;
    reparametrised<Decoder> model; ///< With the parameters that are left, under their old names.
    box region;
    vector fit;
    double chi_squared;
};

namespace detail {

partial_model reduce_erased(const any_decoder& map, const vector& data, partial_model start,
                            const reduce_options& options, reduction_table& table);

} // namespace detail

/// Fits `data`, follows the sloppiest direction to the manifold's boundary, takes that limit, and
/// repeats while the fit stays good. The outputs and the data must be in units of their noise.
/// Every fit is a local one.
template <curved_decoder Decoder>
reduced_model<Decoder> reduce_model(const Decoder& map, const vector_view& data,
                                    const vector_view& start, const box& area,
                                    const reduce_options& options = {}) {
    reduction_table table;
    detail::partial_model last = detail::reduce_erased(
        map, data, {detail::parameter_map(parameter_names(map)), area, start}, options, table);
    return {std::move(table),
            {map, std::move(last.rules)},
            std::move(last.region),
            std::move(last.fit),
            last.chi_squared};
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/reduce_model.ipp>
#endif
