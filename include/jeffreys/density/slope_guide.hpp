#pragma once

#include <jeffreys/core/guide.hpp>
#include <jeffreys/kernel/detail/slope_kernel.hpp>
#include <jeffreys/model/graph.hpp>
#include <jeffreys/model/network.hpp>

#include <memory>
#include <utility>

namespace jeffreys {

/// A guide to the log volume of a network or graph: a linear function of its units' slopes, which
/// one plain pass gives. It is flat until it is fitted. A fit also chooses how many layers pay.
class slope_guide {
public:
    template <std::floating_point Scalar>
    explicit slope_guide(const network<Scalar>& map) : kernel_(map.slopes()) {}

    explicit slope_guide(const graph& map) : kernel_(passes_of(map).slopes()) {}

    vector fit(const guide_data& data, const executor_view& runner) const;
    slope_guide with(const vector_view& numbers) const;

    /// Of a gradient, in log volumes, by a count of multiply-adds.
    double cost() const;

    void values(const matrix_view& points, vector_ref values);
    void values_and_gradients(const matrix_view& points, vector_ref values, matrix_ref gradients);

private:
    void evaluate(const matrix_view& points, vector_ref& values,
                  detail::row_span<double> gradients);

    detail::slope_kernel kernel_;
    Index depth_ = 0;
    std::shared_ptr<const vector_of<float>> numbers_; // the weights, then the sharpnesses
};

static_assert(guide<slope_guide> && guide_family<slope_guide>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/density/detail/slope_guide.ipp>
#endif
