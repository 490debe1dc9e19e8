#pragma once

// The Fisher metric J' J assumes noise of unit variance. These decoders stand for other noise by
// changing each output to a coordinate in which its noise is of that size.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/detail/changed_outputs.hpp>
#include <jeffreys/model/graph.hpp>
#include <jeffreys/model/network.hpp>

#include <cmath>
#include <optional>
#include <utility>

namespace jeffreys {
namespace detail {

struct in_units_of_noise {
    vector weights;

    output_change operator()(const vector& y) const {
        return {y.cwiseProduct(weights), weights, vector::Zero(y.size())};
    }
};

struct arcsine_root {
    output_change operator()(const vector& probabilities) const {
        const auto p = probabilities.array();
        // A probability that has rounded to 0 or 1 no longer moves, as in the limit of a sigmoid.
        const vector slope = (p == 0 || p == 1).select(0, (p * (1 - p)).sqrt().inverse());
        return {2 * p.sqrt().asin(), slope,
                (p - 0.5) * slope.array() * slope.array() * slope.array()};
    }
};

struct double_root {
    output_change operator()(const vector& counts) const {
        const auto mean = counts.array();
        const vector slope = (mean == 0).select(0, mean.sqrt().inverse()); // as behind a ReLU
        return {2 * mean.sqrt(), slope, -0.5 * slope.array() * slope.array() * slope.array()};
    }
};

struct scaled_logarithm {
    vector weights;

    static void check(const vector& medians) {
        for (Index i = 0; i < medians.size(); ++i) {
            if (medians[i] <= 0) {
                throw error(text("output ", i, " is ", medians[i],
                                 ", and log-normal noise needs a positive one; leave it out, or "
                                 "add a limit of detection to it"));
            }
        }
    }

    output_change operator()(const vector& medians) const {
        const Eigen::ArrayXd y = (medians.array() > 0).select(medians, not_a_number);
        return {weights.array() * y.log(), weights.array() / y, -weights.array() / y / y};
    }
};

struct simplex_root {
    Index categories;
    vector trials; // of each output's group

    output_change operator()(const vector& shares) const {
        for (Index first = 0; first < shares.size(); first += categories) {
            const double sum = shares.segment(first, categories).sum();
            require(!(std::abs(sum - 1) > 1e-4), "the probabilities of group ", first / categories,
                    " sum to ", sum, "; give those of all ", categories,
                    " categories, which sum to 1");
        }
        const output_change root = double_root{}(shares.cwiseProduct(trials));
        return {root.value, root.slope.cwiseProduct(trials),
                root.bend.cwiseProduct(trials.cwiseAbs2())};
    }
};

inline vector inverse_noise(const vector_view& noise_sd, Index outputs) {
    require(noise_sd.size() == outputs, "there are ", noise_sd.size(), " noise levels for ",
            outputs, " outputs; give one for each");
    require(noise_sd.allFinite() && noise_sd.minCoeff() > 0,
            "every noise level must be positive and finite");
    return noise_sd.cwiseInverse();
}

/// A network whose last sigmoid has given way to the angle, which then comes from the logit.
template <std::floating_point Scalar>
struct coin_angles : network<Scalar> {
    explicit coin_angles(const network<Scalar>& map)
        : network<Scalar>(map, map.layer_count(), {coin_angle}) {}
    void layer_count() const = delete; // its outputs are no pixels, and its last layer has no name
};

/// Holds any decoder of such angles.
struct angle_decoder : any_decoder {
    explicit angle_decoder(any_decoder angles) : any_decoder(std::move(angles)) {}

    vector in_noise_units(const vector_view& data) const {
        return changed_outputs(static_cast<const any_decoder&>(*this), arcsine_root{})
            .in_noise_units(data);
    }
};

/// The function that gives 2 sqrt(m) from the input of a last function m, if the kernel has one.
inline std::optional<activation> root_of(const activation& last) {
    using enum activation::kind;
    if (last.type != sigmoid && last.type != softplus && last.type != exp_unit) {
        return std::nullopt;
    }
    return activation{last.type == sigmoid    ? sigmoid_root
                      : last.type == softplus ? softplus_root
                                              : exp_root};
}

template <std::floating_point Scalar>
struct count_roots : network<Scalar> {
    count_roots(const network<Scalar>& map, activation root)
        : network<Scalar>(map, map.layer_count(), root) {}
};

/// What poisson_decoder computes, on the kernel and with a gradient where `root_of` allows.
inline any_decoder with_counts(const any_decoder& map) {
    const auto of_network = [](const auto* net) -> std::optional<any_decoder> {
        const auto root =
            net != nullptr ? root_of(net->layer(net->layer_count() - 1).function) : std::nullopt;
        return root ? std::optional<any_decoder>(count_roots(*net, *root)) : std::nullopt;
    };
    for (const auto& fast :
         {of_network(map.target<network<float>>()), of_network(map.target<network<double>>())}) {
        if (fast) {
            return *fast;
        }
    }
    if (const auto* steps = map.target<graph>()) {
        if (const auto root = root_of(passes_of(*steps).facts.layers.back())) {
            return passes_of(*steps).first_layers(steps->layer_count(), *root);
        }
    }
    return changed_outputs(map, double_root{});
}

} // namespace detail

/// Outputs with Gaussian noise of these standard deviations: y / sd, with metric J' diag(sd)^-2 J.
template <decoder Decoder>
class weighted_decoder : public detail::changed_outputs<Decoder, detail::in_units_of_noise> {
public:
    weighted_decoder(const Decoder& map, const vector_view& noise_sd)
        : weighted_decoder::changed_outputs(map,
                                            {detail::inverse_noise(noise_sd, map.output_size())}) {}
};

/// Outputs that are the medians y of measurements whose natural logarithms have these standard
/// deviations: log(y) / sd, with metric J' diag(sd y)^-2 J. It fails where a y is not positive.
template <decoder Decoder>
class lognormal_decoder : public detail::changed_outputs<Decoder, detail::scaled_logarithm> {
public:
    lognormal_decoder(const Decoder& map, const vector_view& log_sd)
        : lognormal_decoder::changed_outputs(map,
                                             {detail::inverse_noise(log_sd, map.output_size())}) {}
};

/// Outputs that are the probabilities p of categories, in equal groups that each sum to 1. Group g
/// is drawn n = trials[g] times: 2 sqrt(n p), with metric J' diag(n / p) J. A negative p gives NaN.
template <decoder Decoder>
class categorical_decoder : public detail::changed_outputs<Decoder, detail::simplex_root> {
public:
    categorical_decoder(const Decoder& map, const vector_view& trials)
        : categorical_decoder::changed_outputs(map, grouped(map.output_size(), trials)) {}

private:
    static detail::simplex_root grouped(Index outputs, const vector_view& trials) {
        const Index groups = trials.size();
        detail::require(groups > 0 && outputs % groups == 0 && outputs > groups, outputs,
                        " outputs do not make ", groups,
                        " equal groups of two or more; give a number of trials for each group");
        detail::require(trials.allFinite() && trials.minCoeff() > 0,
                        "every number of trials must be positive and finite");
        return {outputs / groups, trials.transpose().replicate(outputs / groups, 1).reshaped()};
    }
};

/// Outputs that are the probabilities p of coin flips: 2 asin(sqrt(p)), with metric
/// J' diag(p (1 - p))^-1 J. A p outside [0, 1] gives NaN.
template <decoder Decoder>
class bernoulli_decoder : public detail::changed_outputs<Decoder, detail::arcsine_root> {
public:
    explicit bernoulli_decoder(const Decoder& map) : bernoulli_decoder::changed_outputs(map, {}) {}
};

/// A network that ends in a sigmoid keeps its kernel and its gradient, and is exact at any logit.
template <std::floating_point Scalar>
class bernoulli_decoder<network<Scalar>> : public detail::angle_decoder {
public:
    explicit bernoulli_decoder(const network<Scalar>& map)
        : angle_decoder(map.layer(map.layer_count() - 1).function.type == activation::kind::sigmoid
                            ? any_decoder(detail::coin_angles(map))
                            : any_decoder(detail::changed_outputs(map, detail::arcsine_root{}))) {}
};

/// The same for a graph.
template <decoder Decoder>
    requires std::same_as<Decoder, graph>
class bernoulli_decoder<Decoder> : public detail::angle_decoder {
public:
    explicit bernoulli_decoder(const Decoder& map)
        : angle_decoder(passes_of(map).facts.layers.back().type == activation::kind::sigmoid
                            ? any_decoder(passes_of(map).first_layers(map.layer_count(),
                                                                      {detail::coin_angle}))
                            : any_decoder(detail::changed_outputs(map, detail::arcsine_root{}))) {}
};

/// The same for either when it is held in an any_decoder.
template <decoder Decoder>
    requires std::derived_from<Decoder, any_decoder>
class bernoulli_decoder<Decoder> : public detail::angle_decoder {
public:
    explicit bernoulli_decoder(const Decoder& map) : angle_decoder(with_coins(map)) {}

private:
    static any_decoder with_coins(const Decoder& map) {
        if (const auto* single = map.template target<network<float>>()) {
            return jeffreys::bernoulli_decoder(*single);
        }
        if (const auto* precise = map.template target<network<double>>()) {
            return jeffreys::bernoulli_decoder(*precise);
        }
        if (const auto* steps = map.template target<graph>()) {
            return jeffreys::bernoulli_decoder(*steps);
        }
        return detail::changed_outputs(map, detail::arcsine_root{});
    }
};

/// Outputs that are the means m of Poisson counts: 2 sqrt(m), with metric J' diag(m)^-1 J. A
/// negative m gives NaN.
template <decoder Decoder>
class poisson_decoder : public detail::changed_outputs<Decoder, detail::double_root> {
public:
    explicit poisson_decoder(const Decoder& map) : poisson_decoder::changed_outputs(map, {}) {}
};

} // namespace jeffreys
