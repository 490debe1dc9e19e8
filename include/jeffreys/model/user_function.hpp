#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>

#include <limits>
#include <utility>

namespace jeffreys {

struct function_options {
    /// The relative error of what the function computes: rounding, or a solver's tolerance.
    double accuracy = std::numeric_limits<double>::epsilon();
    /// The change in a parameter over which the outputs bend. Only finite differences use it.
    double scale = 1;
    /// Whether a call is slow, as a solver's is. A run then keeps its samples' outputs.
    bool costly = false;
};

namespace detail {

/// What the function decoders share: sizes, and checked calls of function(x, y).
template <class Function>
class user_function {
public:
    user_function(Index inputs, Index outputs, Function function, const function_options& options)
        : inputs_(inputs), outputs_(outputs), function_(std::move(function)), options_(options) {
        require(inputs > 0 && outputs > 0, "a function of ", inputs, " inputs and ", outputs,
                " outputs; both must be positive");
        require(options.accuracy > 0 && options.accuracy < 1, "the function's accuracy is ",
                options.accuracy, "; give its relative error, between 0 and 1");
        require(options.scale > 0 && options.scale < infinity, "the parameters' scale is ",
                options.scale, "; give a positive number");
    }

    Index input_size() const { return inputs_; }
    Index output_size() const { return outputs_; }
    bool costly() const { return options_.costly; }
    vector output(const vector_view& point) const { return call(vector(point)); }

protected:
    const function_options& options() const { return options_; }

    /// y starts as NaN, so a function that gives up only has to return.
    template <class Vector>
    Vector call(const Vector& x) const {
        require_inputs(*this, x.size());
        Vector y = Vector::Constant(outputs_, typename Vector::Scalar(not_a_number));
        function_(x, y);
        require(y.size() == outputs_, "the function gave ", y.size(),
                " outputs, but its decoder declares ", outputs_);
        return y;
    }

    /// The t at which point + t * direction has moved by `share` of the parameters' scale.
    double step_along(const vector_view& direction, double share) const {
        require_inputs(*this, direction.size());
        const double size = direction.cwiseAbs().maxCoeff();
        return share * options_.scale / (size > 0 ? size : 1);
    }

private:
    Index inputs_;
    Index outputs_;
    Function function_;
    function_options options_;
};

} // namespace detail
} // namespace jeffreys
