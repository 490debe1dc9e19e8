#pragma once

#include <jeffreys/model/detail/graph/convolution_taps.hpp>
#include <jeffreys/model/detail/graph/draft.hpp>
#include <jeffreys/model/detail/graph/traced.hpp>
#include <jeffreys/model/graph.hpp>

#include <vector>

namespace jeffreys::detail {

/// Turns operations on tensors into the kernel's steps. It chooses each one's order in memory, and
/// computes at once, in double, whatever does not depend on the code. Callers check the shapes;
/// entries are counted in row-major order.
class graph_builder {
public:
    /// Call it once.
    traced code(tensor_shape shape);

    /// Of two tensors with as many entries.
    traced add(const traced& a, const traced& b);
    traced multiply(const traced& a, const traced& b);

    /// scales * x + shifts, entry by entry.
    traced affine(const traced& x, const vector& scales, const vector& shifts);

    traced apply(const traced& x, activation function);
    traced concatenate(std::vector<traced> parts, Index axis);

    /// Each entry is the weighted sum of the entries of x that are linked to it.
    traced mix(const traced& x, tensor_shape shape, std::vector<link> links);

    /// The same with the largest. Every entry needs a link. One that cancels leaves the graph
    /// smooth.
    traced largest(const traced& x, tensor_shape shape, std::vector<link> links,
                   bool cancels = false);

    /// (x - mean) / sqrt(variance + epsilon) within each group. `groups` has a number for each
    /// entry, less than their count.
    traced normalise(const traced& x, const std::vector<unit_index>& groups, double epsilon);

    /// Multiplies along the last axis.
    traced times_matrix(const traced& x, const matrix& right);

    /// The weight is constant.
    traced convolve(const traced& x, const traced& weight, const convolution_form& form);

    /// Ends the builder's use.
    graph finish(const traced& output, double weight_rounding = 0);

private:
    Index units_under(const traced& x) const;
    Index units_seen(const traced& x) const;
    bool is_whole(const traced& x) const;
    traced laid_out(const traced& x, std::vector<unit_index> places);
    traced whole(const traced& x);
    traced with_channels_together(const traced& x, Index axis, Index channels);
    traced join(const traced& a, const traced& b, Index axis);
    traced sum_of_views(const traced& a, const traced& b, std::vector<unit_index> places);
    bool is_sigmoid_of(const traced& gate, const traced& x) const;

    /// A step on what the inputs are views of, seen through `places`.
    traced emit(step_draft draft, const std::vector<const traced*>& inputs, tensor_shape shape,
                std::vector<unit_index> places);

    std::vector<step_draft> steps_;
    Index total_units_ = 0;
    Index total_numbers_ = 0;
};

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/model/detail/graph/builder.ipp>
#endif
