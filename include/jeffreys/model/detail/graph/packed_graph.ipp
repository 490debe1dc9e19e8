#pragma once

#include <jeffreys/kernel/detail/chord_passes.hpp>
#include <jeffreys/kernel/detail/forward_passes.hpp>
#include <jeffreys/kernel/detail/slope_passes.hpp>
#include <jeffreys/kernel/detail/volume_passes.hpp>
#include <jeffreys/model/detail/graph/packed_graph.hpp>
#include <jeffreys/model/detail/graph/packing.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

namespace jeffreys::detail {

using graph_program = program<float, any_operation<float>>;

struct graph_maker : graph {
    explicit graph_maker(std::shared_ptr<const graph_passes> passes) : graph(std::move(passes)) {}
};

class packed_graph final : public graph_passes {
public:
    /// `costs` has each step's multiply-adds. `first_kink` is the first maximum that does not
    /// cancel.
    packed_graph(std::shared_ptr<const graph_program> net, std::vector<double> costs,
                 Index first_kink, std::vector<unit_index> order, std::vector<Index> shape,
                 double weight_rounding)
        : net_(std::move(net)), costs_(std::move(costs)), first_kink_(first_kink),
          order_(std::move(order)) {
        facts = {net_->dimension, net_->outputs, std::move(shape)};
        facts.weight_rounding = weight_rounding;
        for (Index k = 0; k <= net_->last; ++k) {
            const graph_step& one = net_->steps[k];
            facts.multiply_adds += costs_[k];
            facts.smooth = facts.smooth && is_smooth(one.function) && k < first_kink_;
            if (k == net_->last ||
                (net_->roles[k].cut && one.function.type != activation::kind::linear)) {
                layer_ends_.push_back(k);
                facts.layers.push_back(one.function);
            }
        }
    }

    matrix outputs(const matrix_view& points, bool in_double) const override {
        require_point_size(points.cols(), net_->dimension);
        matrix found(points.rows(), net_->outputs);
        (in_double ? decode_rows<double, graph_program>
                   : decode_rows<float, graph_program>)(*net_,
                                                        {points.data(), points.outerStride()},
                                                        points.rows(), span_of(found));
        for (auto row : found.rowwise()) {
            row = in_order(row.transpose()).transpose();
        }
        return found;
    }

    linearization linearize(const vector_view& point) const override {
        require_point_size(point.size(), net_->dimension);
        const linearization found = linearize_steps(*net_, point);
        return {in_order(found.output), found.jacobian(order_, Eigen::indexing::all)};
    }

    chord_kernel path_kernel() const override { return chord_kernel_of(net_); }

    vector second_derivative(const vector_view& point,
                             const vector_view& direction) const override {
        require_point_size(point.size(), net_->dimension);
        require_point_size(direction.size(), net_->dimension);
        return in_order(curve_steps(*net_, point, direction));
    }

    network_kernel kernel(Index rank, double skip_tolerance) const override {
        return network_kernel(volume_passes(net_, rank, skip_tolerance));
    }

    slope_kernel slopes() const override { return slope_kernel_of(net_, costs_); }

    double careful_log_volume(const vector_view& point) const override {
        require_point_size(point.size(), net_->dimension);
        return careful_volume(*net_, net_->dimension).value(*net_, point.data());
    }

    graph first_layers(Index count, activation last) const override {
        const Index end = layer_ends_[count - 1];
        std::vector<unit_index> own(net_->steps[end].units);
        std::iota(own.begin(), own.end(), 0);
        return graph_maker(std::make_shared<const packed_graph>(
            net_->up_to(end, last), costs_, first_kink_, end == net_->last ? order_ : own,
            end == net_->last ? facts.output_shape : std::vector{std::ssize(own)},
            facts.weight_rounding));
    }

private:
    vector in_order(const vector_view& units) const {
        vector ordered(units.size());
        for (Index i = 0; i < units.size(); ++i) {
            ordered[i] = units[order_[i]];
        }
        return ordered;
    }

    std::shared_ptr<const graph_program> net_;
    std::vector<double> costs_;
    Index first_kink_;
    std::vector<unit_index> order_;
    std::vector<Index> layer_ends_;
};

JEFFREYS_INLINE graph pack_graph(std::vector<step_draft> drafts, std::vector<unit_index> order,
                                 std::vector<Index> shape, double weight_rounding) {
    const auto is_kink = [](const step_draft& draft) {
        const auto* largest = std::get_if<maximum_draft>(&draft.map);
        return largest != nullptr && !largest->cancels;
    };
    const Index first_kink = std::ranges::find_if(drafts, is_kink) - drafts.begin();
    std::vector<graph_step> steps;
    std::vector<double> costs;
    costs.reserve(drafts.size());
    for (step_draft& draft : drafts) {
        costs.push_back(pack_step(std::exchange(draft, {}), steps));
    }
    return graph_maker(std::make_shared<const packed_graph>(
        std::make_shared<const graph_program>(std::move(steps)), std::move(costs), first_kink,
        std::move(order), std::move(shape), weight_rounding));
}

} // namespace jeffreys::detail
