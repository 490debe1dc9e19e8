#pragma once

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

/// A file with a fixed batch has that size in its constants. This changes a node's inputs to fit
/// one point, from the shapes that the whole batch has. It guesses, so its result must be checked.
class batch_remover {
public:
    batch_remover(Index batch, const std::map<std::string, value>& outlines)
        : batch_(batch), outlines_(outlines) {}

    void operator()(const node& one, std::vector<value>& inputs) const {
        if (is_one_of(one.kind, {"Reshape", "Expand", "Resize"})) {
            shrink_target(one, inputs, one.kind == "Resize" ? 3 : 1);
        } else if (is_one_of(one.kind, {"Add", "Sub", "Mul", "Div", "Concat", "Where"})) {
            shrink_constants(one, inputs);
        }
    }

private:
    /// The axis that is shorter than in the whole batch, or -1.
    Index batch_axis(const std::string& name, const traced& x) const {
        const auto found = outlines_.find(name);
        for (Index axis = 0; found != outlines_.end() && axis < rank_of(x); ++axis) {
            tensor_shape whole = x.shape;
            whole[axis] *= batch_;
            if (whole == found->second.tensor.shape) {
                return axis;
            }
        }
        return -1;
    }

    /// The first axis of the new shape that reaches past the batch. Where an axis that held more
    /// than the batch is split, one of the batch's own size is preferred.
    Index reshaped_axis(const traced& x, Index axis, const tensor_shape& shape) const {
        const Index before = entries_between(x.shape, 0, axis);
        Index found = -1;
        for (Index k = 0; k < std::ssize(shape); ++k) {
            const Index reach = entries_between(shape, 0, k + 1);
            if (shape[k] % batch_ == 0 && reach >= before * batch_ &&
                (found < 0 || (shape[found] != batch_ && shape[k] == batch_ &&
                               reach <= before * batch_ * x.shape[axis]))) {
                found = k;
            }
        }
        return found;
    }

    void shrink_target(const node& one, std::vector<value>& inputs, std::size_t target) const {
        if (target >= inputs.size() || !outlines_.contains(one.outputs[0])) {
            return;
        }
        const traced& x = inputs[0].tensor;
        const Index axis = batch_axis(one.inputs[0], x);
        tensor_shape shape = outlines_.at(one.outputs[0]).tensor.shape;
        if (axis >= 0 && inputs[target].tensor.size() == std::ssize(shape)) {
            const Index holder = one.kind == "Reshape" ? reshaped_axis(x, axis, shape)
                                                       : axis + std::ssize(shape) - rank_of(x);
            if (holder >= 0) {
                shape[holder] /= batch_;
                inputs[target].tensor = listed(shape);
            }
        }
    }

    void shrink_constants(const node& one, std::vector<value>& inputs) const {
        for (std::size_t k = 0; k < inputs.size(); ++k) {
            const traced& x = inputs[k].tensor;
            if (batch_axis(one.inputs[k], x) != 0 || x.shape[0] != 1) {
                continue;
            }
            for (value& other : inputs) {
                if (other.tensor.is_constant() && rank_of(other.tensor) == rank_of(x) &&
                    other.tensor.shape[0] == batch_) {
                    other.tensor = taken(other.tensor, 0, {0});
                }
            }
        }
    }

    Index batch_;
    const std::map<std::string, value>& outlines_;
};

} // namespace jeffreys::detail::onnx
