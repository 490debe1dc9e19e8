#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/detail/ode/dual_system.hpp>
#include <jeffreys/model/ode_model.hpp>
#include <jeffreys/model/ode_options.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace jeffreys {

/// A decoder from differential equations. Its outputs are the observables, condition by condition
/// and time by time. Derivatives are integrated with the states, under the same tolerance.
/// It is safe to call from many threads if the model's functions are. A solve that fails throws a
/// `solve_error`.
class ode_decoder {
public:
    template <detail::templated_equations Model>
    ode_decoder(Model model, std::vector<ode_condition> conditions, const ode_options& options = {})
        : equations_(std::make_shared<const detail::dual_equations<Model>>(std::move(model))),
          conditions_(std::move(conditions)), options_(options), outputs_(checked_output_size()) {}

    /// One condition, which starts at time 0.
    template <detail::templated_equations Model>
    ode_decoder(Model model, const vector_view& times, const ode_options& options = {})
        : ode_decoder(std::move(model),
                      std::vector{ode_condition{std::vector<double>(times.begin(), times.end())}},
                      options) {}

    Index input_size() const { return equations_->parameters; }
    Index output_size() const { return outputs_; }
    static bool costly() { return true; }

    vector output(const vector_view& point) const;
    linearization linearize(const vector_view& point) const;
    vector second_derivative(const vector_view& point, const vector_view& direction) const;

    /// The error of the Jacobian, relative to its largest singular value, as the options state it.
    double jacobian_accuracy() const {
        return options_.accuracy.value_or(100 * options_.tolerance);
    }

    /// At a hundredth of both tolerances, for `jacobian_error` to measure against.
    linearization finer_linearization(const vector_view& point) const;

private:
    Index checked_output_size() const;

    /// From a table of parameters to one of outputs, each with a row for every pass.
    matrix solve(detail::ode_lanes kind, const matrix& parameters) const;

    std::shared_ptr<const detail::ode_equations> equations_;
    std::vector<ode_condition> conditions_;
    ode_options options_;
    Index outputs_;
};

static_assert(curved_decoder<ode_decoder> && inexact_decoder<ode_decoder>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/model/detail/ode/ode_decoder.ipp>
#endif
