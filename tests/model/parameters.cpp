#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/model/parameters.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <limits>

namespace {

using name_list = std::vector<std::string>;

/// y = (W x)^2, entry by entry, with every derivative in closed form.
struct squared_sums {
    jf::matrix weight = jf::random_stream(1).normals(7, 5);

    static jf::Index input_size() { return 5; }
    static jf::Index output_size() { return 7; }
    jf::vector output(const jf::vector_view& x) const { return weight.lazyProduct(x).cwiseAbs2(); }
    jf::linearization linearize(const jf::vector_view& x) const {
        return {output(x), 2 * jf::vector(weight.lazyProduct(x)).asDiagonal() * weight};
    }
    jf::vector second_derivative(const jf::vector_view& /*x*/, const jf::vector_view& v) const {
        return 2 * output(v);
    }
    jf::vector jacobian_pullback(const jf::vector_view& /*x*/, const jf::matrix& c) const {
        return 2 *
               weight.transpose().lazyProduct(jf::vector(c.cwiseProduct(weight).rowwise().sum()));
    }
    static double jacobian_accuracy() { return 1e-7; }
};

/// Each derivative against central differences of the one before it.
template <jf::pullback_decoder Decoder>
void check_wrapped_derivatives(const Decoder& map, const jf::vector& x) {
    constexpr double step = 1e-6;
    const jf::matrix cotangent = jf::random_stream(2).normals(map.output_size(), x.size());
    const jf::vector v = jf::vector::LinSpaced(x.size(), 1, -2);
    const jf::linearization ahead = map.linearize(x + step * v);
    const jf::linearization behind = map.linearize(x - step * v);
    const jf::matrix turn = (ahead.jacobian - behind.jacobian) / (2 * step);
    CHECK(ahead.output == map.output(x + step * v));
    CHECK(jf::vector(map.linearize(x).jacobian.lazyProduct(v))
              .isApprox((ahead.output - behind.output) / (2 * step), 1e-7));
    CHECK(map.second_derivative(x, v).isApprox(jf::vector(turn.lazyProduct(v)), 1e-7));
    CHECK(map.jacobian_pullback(x, cotangent).dot(v) ==
          doctest::Approx(cotangent.cwiseProduct(turn).sum()).epsilon(1e-7));
}

} // namespace

TEST_CASE("fixed, tied and logarithmic parameters keep names and derivatives") {
    const squared_sums plain;
    CHECK(jf::parameter_names(plain) == name_list{"x0", "x1", "x2", "x3", "x4"});
    const auto named = jf::name_parameters(plain, {"a", "b", "c", "d", "e"});
    const auto fixed = jf::fix_parameters(named, {{"b", 0.7}});
    const auto tied = jf::tie_parameters(fixed, {"d", "a"});
    const auto logs = jf::log10_parameters(jf::log_parameters(tied, {"d"}), {"c"});
    CHECK(tied.parameter_names() == name_list{"c", "d", "e"});
    CHECK(jf::parameter_names(jf::any_decoder(jf::poisson_decoder(logs))) ==
          name_list{"log10_c", "log_d", "e"});
    CHECK(jf::log_parameters(tied).parameter_names() == name_list{"log_c", "log_d", "log_e"});
    CHECK(logs.jacobian_accuracy() == 1e-7);

    const jf::vector x{{0.3, -0.4, 0.9}};
    const jf::vector natural{{std::pow(10, 0.3), std::exp(-0.4), 0.9}};
    CHECK(logs.output(x).isApprox(
        plain.output(jf::vector{{natural[1], 0.7, natural[0], natural[1], 0.9}}), 1e-14));
    check_wrapped_derivatives(logs, x);

    // The Jeffreys density is a density: it changes by the determinant, and by nothing else.
    CHECK(jf::jeffreys_density(logs)(x) - jf::jeffreys_density(tied)(natural) ==
          doctest::Approx(std::log(std::log(10) * natural[0] * natural[1])).epsilon(1e-10));

    using linear = jf::reparametrised<testing::linear_map>;
    static_assert(jf::curved_decoder<linear> && !jf::pullback_decoder<linear> &&
                  !jf::inexact_decoder<linear> &&
                  jf::batch_decoder<jf::reparametrised<jf::any_decoder>>);
    const auto erased = jf::fix_parameters(jf::any_decoder(logs), {{"e", 0.9}});
    CHECK(erased.outputs(x.head(2).transpose()) == logs.output(x).transpose());
}

TEST_CASE("a parameter that is fixed needs no finite derivative") {
    jf::matrix weight = jf::matrix::Identity(3, 2);
    weight(2, 1) = jf::infinity;
    const auto fixed = jf::fix_parameters(testing::linear_map{weight}, {{"x1", 1}});
    CHECK(fixed.linearize(jf::vector::Ones(1)).jacobian == jf::matrix::Identity(3, 1));
}

TEST_CASE("wrappers of parameters refuse what makes no sense") {
    const auto two =
        jf::name_parameters(testing::linear_map{jf::matrix::Identity(2, 2)}, {"k", "log_k"});
    CHECK_REFUSED(jf::name_parameters(two, {"a"}), "1 names for 2 parameters");
    CHECK_REFUSED(jf::name_parameters(two, {"a", "a"}), "empty or repeated");
    CHECK_REFUSED(jf::fix_parameters(two, {{"q", 1}}), "\"q\"; there are k, log_k");
    CHECK_REFUSED(jf::fix_parameters(two, {{"k", 1}, {"k", 2}}), "no free parameter \"k\"");
    CHECK_REFUSED(jf::fix_parameters(two, {{"k", 1}, {"log_k", 2}}), "at least one free");
    CHECK_REFUSED(jf::fix_parameters(two, {{"k", std::numeric_limits<double>::quiet_NaN()}}),
                  "not a number");
    CHECK_REFUSED(jf::tie_parameters(two, {"k"}), "two or more");
    CHECK_REFUSED(jf::tie_parameters(two, {"k", "k"}), "tied to itself");
    CHECK_REFUSED(jf::log_parameters(two, {"k"}), "log_k already");
    CHECK_REFUSED(jf::log10_parameters(two, {"k", "k"}), "named twice");
    CHECK_REFUSED(two.output(jf::vector::Ones(3)), "3 coordinates");
}

TEST_CASE("log-normal noise has its Fisher metric") {
    const squared_sums medians;
    const jf::vector sd = jf::vector::LinSpaced(7, 0.1, 0.7);
    const jf::lognormal_decoder noisy(medians, sd);
    const jf::vector x = jf::vector::LinSpaced(5, 0.5, 2);
    const auto [y, jacobian] = medians.linearize(x);
    CHECK(noisy.linearize(x).jacobian.isApprox(
        jf::matrix(sd.cwiseProduct(y).cwiseInverse().asDiagonal() * jacobian), 1e-13));
    CHECK(noisy.in_noise_units(y) == noisy.output(x));
    check_wrapped_derivatives(noisy, x);
    CHECK_THROWS_WITH_AS(noisy.output(jf::vector::Zero(5)), doctest::Contains("output 0 is 0"),
                         jf::error);
    CHECK_REFUSED(noisy.in_noise_units(jf::vector::Zero(7)), "measurement 0 is 0");
    CHECK_REFUSED(noisy.in_noise_units(x), "5 measurements for 7 outputs");
    CHECK_REFUSED(jf::lognormal_decoder(medians, -sd), "must be positive");
}

TEST_CASE("categorical noise gives Dirichlet(1/2) for each group") {
    // Two groups of three, (a, b, 1 - a - b) and (c, d, 1 - c - d); the last input is the 1.
    jf::matrix weight = jf::matrix::Zero(6, 5);
    weight.block(0, 0, 3, 2) = weight.block(3, 2, 3, 2) = jf::matrix{{1, 0}, {0, 1}, {-1, -1}};
    weight(2, 4) = weight(5, 4) = 1;
    const auto shares = jf::fix_parameters(testing::linear_map{weight}, {{"x4", 1}});
    const jf::categorical_decoder dice(shares, jf::vector{{5, 20}});
    const jf::vector x{{0.1, 0.6, 0.25, 0.3}};
    const jf::vector p = shares.output(x);
    CHECK(jf::jeffreys_density(dice)(x) ==
          doctest::Approx(std::log(5.0 * 20) - p.array().log().sum() / 2).epsilon(1e-12));
    const jf::vector v{{1, -2, 0.5, 1}};
    const jf::vector bend =
        (dice.output(x + 1e-4 * v) - 2 * dice.output(x) + dice.output(x - 1e-4 * v)) / 1e-8;
    CHECK(dice.second_derivative(x, v).isApprox(bend, 1e-5));
    CHECK(dice.in_noise_units(p) == dice.output(x));
    const jf::bernoulli_decoder coins{jf::any_decoder(dice)};
    CHECK(coins.in_noise_units(jf::vector::Constant(p.size(), 0.5))[0] ==
          doctest::Approx(std::numbers::pi / 2));
    CHECK_REFUSED(jf::categorical_decoder(shares, jf::vector::Ones(3)).output(x),
                  "group 0 sum to 0.7");
    CHECK_REFUSED(jf::categorical_decoder(shares, jf::vector::Ones(4)), "4 equal groups");
    CHECK_REFUSED(jf::categorical_decoder(shares, jf::vector::Zero(2)), "trials must be positive");
}
