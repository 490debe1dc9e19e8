#pragma once

#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/ode/condition.hpp>
#include <jeffreys/model/ode_decoder.hpp>

namespace jeffreys {

JEFFREYS_INLINE Index ode_decoder::checked_output_size() const {
    using detail::require;
    const detail::ode_equations& model = *equations_;
    require(model.parameters > 0 && model.states > 0 && model.observables > 0, "a model of ",
            model.parameters, " parameters, ", model.states, " states and ", model.observables,
            " observables; all must be positive");
    require(options_.tolerance >= 1e-14 && options_.tolerance < 0.01, "the tolerance is ",
            options_.tolerance, "; give one from 1e-14 to below 0.01");
    const double absolute = options_.absolute_tolerance.value_or(1);
    require(absolute > 0 && absolute < infinity, "the absolute tolerance is ", absolute,
            "; give a positive number");
    require(jacobian_accuracy() > 0 && jacobian_accuracy() < 1, "the accuracy is ",
            jacobian_accuracy(), "; give a relative error, between 0 and 1");
    require(options_.max_steps > 0, "max_steps is ", options_.max_steps, "; give 1 or more");
    require(options_.solver.integrate != nullptr, "there is no solver; give one, such as cvodes");
    require(!conditions_.empty(), "there are no conditions; give at least one");
    Index outputs = 0;
    for (std::size_t c = 0; c < conditions_.size(); ++c) {
        detail::check_condition(conditions_[c], c);
        require(std::ssize(conditions_[c].inputs) == model.inputs, "condition ", c, " has ",
                conditions_[c].inputs.size(), " inputs, but the model's `inputs` is ", model.inputs,
                "; give each condition that many");
        outputs += std::ssize(conditions_[c].times) * model.observables;
    }
    return outputs;
}

JEFFREYS_INLINE matrix ode_decoder::solve(detail::ode_lanes kind, const matrix& parameters) const {
    const auto lanes = static_cast<Index>(kind);
    matrix constants =
        matrix::Zero(parameters.rows(), parameters.cols() + lanes * equations_->inputs);
    constants.leftCols(parameters.cols()) = parameters;
    matrix outputs(parameters.rows(), outputs_ * lanes);
    Index first = 0;
    for (std::size_t c = 0; c < conditions_.size(); ++c) {
        const ode_condition& condition = conditions_[c];
        for (Index column = parameters.cols(); const double input : condition.inputs) {
            column += lanes;
            constants.col(column - 1).setConstant(input);
        }
        const Index size = std::ssize(condition.times) * equations_->observables * lanes;
        const std::string failure =
            detail::solve_condition(*equations_->bind(kind, constants), condition, options_,
                                    outputs.middleCols(first, size));
        if (!failure.empty()) {
            throw solve_error(detail::text(
                "the solve", conditions_.size() > 1 ? detail::text(" of condition ", c) : "",
                " failed: ", failure));
        }
        first += size;
    }
    return outputs;
}

JEFFREYS_INLINE vector ode_decoder::output(const vector_view& point) const {
    detail::require_inputs(*this, point.size());
    return solve(detail::ode_lanes::value, point.transpose()).transpose();
}

// A large parameter moves by its own size, so that its derivatives are not lost under a tolerance
// that is in the states' units.
JEFFREYS_INLINE linearization ode_decoder::linearize(const vector_view& point) const {
    detail::require_inputs(*this, point.size());
    constexpr auto lanes = static_cast<Index>(detail::ode_lanes::slopes);
    constexpr Index width = lanes - 1;
    const vector units = point.cwiseAbs().cwiseMax(1);
    matrix seeds = matrix::Zero(detail::divide_up(point.size(), width), point.size() * lanes);
    for (Index j = 0; j < point.size(); ++j) {
        seeds.col(j * lanes + width).setConstant(point[j]);
        seeds(j / width, j * lanes + j % width) = units[j];
    }
    const matrix table = solve(detail::ode_lanes::slopes, seeds);
    linearization at{vector(outputs_), matrix(outputs_, point.size())};
    for (Index i = 0; i < outputs_; ++i) {
        at.output[i] = table(0, i * lanes + width);
        for (Index j = 0; j < point.size(); ++j) {
            at.jacobian(i, j) = std::isfinite(at.output[i])
                                    ? table(j / width, i * lanes + j % width) / units[j]
                                    : detail::not_a_number;
        }
    }
    return at;
}

// The lanes are the second derivative, the first twice, and the value.
JEFFREYS_INLINE vector ode_decoder::second_derivative(const vector_view& point,
                                                      const vector_view& direction) const {
    detail::require_inputs(*this, point.size());
    detail::require_inputs(*this, direction.size());
    const double longest = (direction.array().abs() / point.array().abs().max(1)).maxCoeff();
    const double length = longest > 0 ? longest : 1;
    matrix seeds = matrix::Zero(1, 4 * point.size());
    for (Index j = 0; j < point.size(); ++j) {
        seeds(0, 4 * j + 1) = seeds(0, 4 * j + 2) = direction[j] / length;
        seeds(0, 4 * j + 3) = point[j];
    }
    const matrix table = solve(detail::ode_lanes::bend, seeds);
    vector bend(outputs_);
    for (Index i = 0; i < outputs_; ++i) {
        bend[i] = std::isfinite(table(0, 4 * i + 3)) ? table(0, 4 * i) * length * length
                                                     : detail::not_a_number;
    }
    return bend;
}

JEFFREYS_INLINE linearization ode_decoder::finer_linearization(const vector_view& point) const {
    ode_decoder finer = *this;
    finer.options_.tolerance /= 100;
    finer.options_.max_steps = std::min(options_.max_steps, Index{1} << 28) * 4;
    if (options_.absolute_tolerance) {
        finer.options_.absolute_tolerance = *options_.absolute_tolerance / 100;
    }
    return finer.linearize(point);
}

} // namespace jeffreys
