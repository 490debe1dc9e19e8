#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>
#include <concepts>
#include <utility>

namespace jeffreys {

/// Declares that a prior has a finite integral, which sampling at beta 0 needs.
inline constexpr struct proper_prior_tag {
} proper_prior;

/// A tempered target whose likelihood is tempered, and skipped where the prior is -inf.
/// A region, such as a box, serves as a prior and knows whether it is proper.
template <log_density Prior, log_density Likelihood>
class posterior {
public:
    posterior(Prior prior, Likelihood likelihood)
        : prior_(std::move(prior)), likelihood_(std::move(likelihood)) {}

    posterior(Prior prior, Likelihood likelihood, proper_prior_tag /*declaration*/)
        : prior_(std::move(prior)), likelihood_(std::move(likelihood)), proper_(true) {}

    const Prior& reference() const { return prior_; }
    const Likelihood& tempered() const { return likelihood_; }
    bool proper_reference() const { return proper_; }

    /// Under a Jeffreys prior: how many directions the data resolve, by this posterior's chain.
    template <chain_source Source>
        requires requires(const Prior& prior, const Source& all) {
            prior.posterior_resolution(all);
        }
    auto resolved_directions(const Source& samples) const {
        return prior_.posterior_resolution(samples);
    }

private:
    Prior prior_;
    Likelihood likelihood_;
    bool proper_ = false;
};

/// A density from a function (points, values) that fills in one value per row.
template <std::invocable<const matrix_view&, vector_ref> Function>
struct batched {
    explicit batched(Function fill) : function(std::move(fill)) {}
    void values(const matrix_view& points, vector_ref out) { function(points, out); }

    Function function;
};

/// A density from a function (point, gradient) that returns the value and writes the gradient.
template <std::invocable<const vector&, vector&> Function>
class with_gradient {
public:
    explicit with_gradient(Function function) : function_(std::move(function)) {}

    auto value_and_gradient(const vector& point, vector& gradient) {
        return function_(point, gradient);
    }

    auto operator()(const vector& point) {
        unused_gradient_.resize(point.size());
        return function_(point, unused_gradient_);
    }

private:
    Function function_;
    vector unused_gradient_;
};

namespace detail {

struct flat_density {
    double operator()(const vector& /*point*/) const { return 0; }
    static double value_and_gradient(const vector& /*point*/, vector& gradient) {
        gradient.setZero();
        return 0;
    }
};

static_assert(differentiable_density<flat_density>);

template <class Target>
concept sampler_target = tempered_target<Target> || log_density<Target>;

/// A plain density is all tempered, over a flat reference.
template <sampler_target Target>
auto as_tempered(Target target) {
    if constexpr (tempered_target<Target>) {
        return target;
    } else {
        return posterior(flat_density{}, std::move(target));
    }
}

/// 0 for a density that does not say.
template <log_density Density>
Index dimension_of([[maybe_unused]] const Density& density) {
    if constexpr (requires { density.dimension(); }) {
        return density.dimension();
    }
    return 0;
}

template <tempered_target Target>
bool has_proper_reference(const Target& target) {
    if constexpr (requires { target.reference().log_volume(); }) {
        return std::isfinite(target.reference().log_volume());
    } else if constexpr (requires { target.proper_reference(); }) {
        return target.proper_reference();
    } else {
        return false;
    }
}

} // namespace detail
} // namespace jeffreys
