#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/chord_kernel.hpp>
#include <jeffreys/kernel/detail/network_kernel.hpp>
#include <jeffreys/kernel/detail/slope_kernel.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace jeffreys {

class graph;

namespace detail {

/// What is known of a graph without running it.
struct graph_facts {
    Index inputs = 0;
    Index outputs = 0;
    std::vector<Index> output_shape{};
    std::vector<activation> layers{}; ///< What each layer ends in.
    bool smooth = true;
    double multiply_adds = 0;   ///< For one value or tangent, with no input left out.
    double weight_rounding = 0; ///< Relative, if they were stored in less than single precision.
};

/// Only the files that build a graph compile its operations.
struct graph_passes {
    virtual ~graph_passes() = default;
    virtual matrix outputs(const matrix_view& points, bool in_double) const = 0;
    virtual linearization linearize(const vector_view& point) const = 0;
    virtual chord_kernel path_kernel() const = 0;
    virtual vector second_derivative(const vector_view& point,
                                     const vector_view& direction) const = 0;
    virtual network_kernel kernel(Index rank, double skip_tolerance) const = 0;
    virtual slope_kernel slopes() const = 0;
    virtual double careful_log_volume(const vector_view& point) const = 0;
    virtual graph first_layers(Index count, activation last) const = 0;

    graph_facts facts;
};

} // namespace detail

/// A decoder made of convolutions, normalisations, sums and the like, as an ONNX file holds it. It
/// is immutable, and its copies share its weights. Points and outputs are flat, in the model's own
/// order. `outputs` and the volume kernel work in float; the calls at a single point in double.
class graph {
public:
    Index input_size() const { return facts().inputs; }
    Index output_size() const { return facts().outputs; }
    const std::vector<Index>& output_shape() const { return facts().output_shape; }

    /// False when the log volume jumps, as it does at the kink of a ReLU.
    bool smooth() const { return facts().smooth; }

    /// A layer ends at the output, or at an activation that nothing bypasses.
    Index layer_count() const { return std::ssize(facts().layers); }

    /// A hidden layer's outputs are in the kernel's order.
    graph first_layers(Index count) const {
        detail::require(count >= 1 && count <= layer_count(), "the first ", count,
                        " layers were asked for; give 1 to ", layer_count());
        return passes_->first_layers(count, facts().layers[count - 1]);
    }

    vector output(const vector_view& point) const {
        return passes_->outputs(point.transpose(), true).transpose();
    }

    /// One point, and one output, a row. No row depends on the others.
    matrix outputs(const matrix_view& points) const { return passes_->outputs(points, false); }

    linearization linearize(const vector_view& point) const { return passes_->linearize(point); }

    /// What shortest paths ask of the kernel, for one thread.
    detail::chord_kernel path_kernel() const { return passes_->path_kernel(); }

    /// The second derivative of output(point + t * direction) by t, at t = 0.
    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        return passes_->second_derivative(point, direction);
    }

    /// As a network's. Outputs are skipped only if the last step is dense.
    detail::network_kernel volume_kernel(double skip_tolerance = 5e-4) const {
        return passes_->kernel(input_size(), skip_tolerance);
    }

    /// The same for the product of the `rank` largest singular values.
    detail::network_kernel leading_volume_kernel(Index rank) const {
        return passes_->kernel(rank, 0);
    }

    friend const detail::graph_passes& passes_of(const graph& map) { return *map.passes_; }

protected:
    explicit graph(std::shared_ptr<const detail::graph_passes> passes)
        : passes_(std::move(passes)) {}

private:
    const detail::graph_facts& facts() const { return passes_->facts; }

    std::shared_ptr<const detail::graph_passes> passes_;
};

static_assert(batch_decoder<graph> && layered_decoder<graph> && curved_decoder<graph> &&
              kernel_decoder<graph>);

} // namespace jeffreys
