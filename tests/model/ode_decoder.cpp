#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/density/noise_floor.hpp>
#include <jeffreys/model/cvodes.hpp>
#include <jeffreys/model/ode_decoder.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/model/parameters.hpp>

#include <support/testing.hpp>

#include <array>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace ode_tests {
namespace {

constexpr std::array solvers{jf::dormand_prince, jf::cvodes};

/// Nine substances, which takes two passes. Each starts at the dose, in some unit, times the last
/// rate, and decays. The input after the dose is the height of a pulse from t = 5 to 5.001.
constexpr jf::ode_model decays{.parameters = 9,
                               .states = 9,
                               .observables = 9,
                               .inputs = 2,
                               .start = [](const auto& k, auto& y) { y.setConstant(k[9] * k[8]); },
                               .rates =
                                   [](double t, const auto& y, const auto& k, auto& dy) {
                                       for (jf::Index i = 0; i < 9; ++i) {
                                           dy[i] =
                                               (t > 5 && t <= 5.001 ? 1 : 0) * k[10] - k[i] * y[i];
                                       }
                                   },
                               .observe =
                                   [](double t, const auto& y, const auto& k, auto& seen) {
                                       for (jf::Index i = 0; i < 9; ++i) {
                                           seen[i] = (1 + t) * y[i] / k[0];
                                       }
                                   },
                               .prepare =
                                   [](auto& k) {
                                       for (jf::Index i = 0; i < 9; ++i) {
                                           k[i] = exp(k[i]);
                                       }
                                   }};

/// The outputs of that model without a pulse, and their first and second derivatives along v.
std::array<jf::vector, 3> exact_decays(const std::vector<jf::ode_condition>& conditions,
                                       const jf::vector& x, const jf::vector& v) {
    std::array<std::vector<double>, 3> found;
    for (const auto& condition : conditions) {
        for (const double t : condition.times) {
            for (jf::Index i = 0; i < 9; ++i) {
                const double lost = std::exp(x[i]) * (t - condition.start_time);
                const double y = (1 + t) * condition.inputs[0] * std::exp(x[8] - x[0] - lost);
                const double rise = v[8] - v[0] - lost * v[i];
                found[0].push_back(y);
                found[1].push_back(y * rise);
                found[2].push_back(y * (rise * rise - lost * v[i] * v[i]));
            }
        }
    }
    const auto part = [&](int i) { return jf::vector::Map(found[i].data(), std::ssize(found[i])); };
    return {part(0), part(1), part(2)};
}

/// Robertson's reactions, or with a last input of 1 to 4 one of the ways to fail. 5 has a power of
/// a state that decays to nothing.
constexpr jf::ode_model robertson{
    .parameters = 3,
    .states = 3,
    .observables = 3,
    .inputs = 1,
    .start = [](const auto& k, auto& y) { y[0] = 1 + 0 / k[0]; },
    .rates =
        [](double t, const auto& y, const auto& k, auto& dy) {
            dy[0] = k[1] * y[1] * y[2] - k[0] * y[0];
            dy[2] = k[2] * y[1] * y[1];
            dy[1] = -dy[0] - dy[2];
            if (k[3] == 1) {
                dy << y[0] * y[0], 0, 0; // y = 1 / (1 - t)
            } else if (k[3] == 2) {
                dy << std::sqrt(0.5 - t), 0, 0;
            } else if (k[3] == 3 && t > 0) {
                throw std::domain_error("the user's own");
            } else if (k[3] == 4) {
                dy.resize(2);
            } else if (k[3] == 5) {
                dy << -50 * k[0] * y[0], pow(y[0], 1.5), 0;
            }
        },
    .observe = [](double /*t*/, const auto& y, const auto& /*k*/, auto& seen) { seen = y; }};

jf::vector usual_rates() { return jf::vector{{0.04, 1e4, 3e7}}; }

jf::ode_decoder reactions(const jf::ode_options& options, double fault = 0) {
    return {robertson, {{.times = {0.4, 40}, .inputs = {fault}}}, options};
}

} // namespace

TEST_CASE("an ode_decoder has the values and derivatives of the closed form, in any unit") {
    const jf::vector point = jf::vector::LinSpaced(9, -1.5, 1.5);
    const jf::vector direction = jf::random_stream(1).normals(9, 1);
    for (const double unit : {1.0, 1e-15}) {
        const std::vector<jf::ode_condition> conditions{
            {.times = {0, 0.5, 0.5, 2}, .inputs = {unit, 0}},
            {.times = {1}, .inputs = {3 * unit, 0}, .breaks = {-2, 0, 1, 7}, .start_time = -1}};
        const auto [values, slopes, bends] = exact_decays(conditions, point, direction);
        for (const auto solver : solvers) {
            const jf::ode_decoder decoder(decays, conditions, {.solver = solver});
            const double accuracy = decoder.jacobian_accuracy();
            const jf::linearization at = decoder.linearize(point);
            CHECK(decoder.output(point).isApprox(values, accuracy));
            CHECK(at.output.isApprox(values, accuracy));
            CHECK(at.jacobian.lazyProduct(direction).isApprox(slopes, accuracy));
            CHECK(decoder.second_derivative(point, direction).isApprox(bends, accuracy));
        }
    }
}

TEST_CASE("a dose that comes late and into nothing is solved for in any unit") {
    const jf::vector point = jf::vector::Zero(9);
    const double after = 7 * 1000 * (std::exp(-0.999) - std::exp(-1));
    for (const auto solver : solvers) {
        const jf::ode_decoder faint(decays,
                                    {{.times = {6}, .inputs = {0, 1e-12}, .breaks = {5, 5.001}}},
                                    {.solver = solver});
        CHECK(faint.output(point)[0] / 1e-15 == doctest::Approx(after).epsilon(1e-6));
    }
}

TEST_CASE("breaks keep a solver from stepping over a pulse") {
    const jf::vector point = jf::vector::Zero(9);
    const double after = 7 * 1000 * (std::exp(-0.999) - std::exp(-1));
    for (const auto solver : solvers) {
        const auto seen = [&](const std::vector<double>& breaks) {
            return jf::ode_decoder(decays, {{.times = {6}, .inputs = {0, 1000}, .breaks = breaks}},
                                   {.solver = solver})
                .output(point)[0];
        };
        CHECK(seen({5, 5.001}) == doctest::Approx(after).epsilon(1e-6));
        CHECK(seen({}) == 0);
    }
}

TEST_CASE("CVODES solves Robertson's stiff reactions, and the explicit solver says to use it") {
    const jf::ode_decoder decoder = reactions({.solver = jf::cvodes});
    const jf::linearization at = decoder.linearize(usual_rates());
    const jf::vector published{{0.7158270687, 9.185534765e-6, 0.2841637457}};
    CHECK(at.output.tail(3).cwiseQuotient(published).isOnes(1e-6));

    // Rates that span nine orders of magnitude each get an accurate column.
    const jf::ode_decoder fine = reactions({.solver = jf::cvodes, .tolerance = 1e-12});
    for (jf::Index j = 0; j < 3; ++j) {
        const jf::vector step = 1e-3 * usual_rates()[j] * jf::vector::Unit(3, j);
        const jf::vector rise =
            fine.output(usual_rates() + step) - fine.output(usual_rates() - step);
        CHECK(rise.isApprox(2 * step[j] * at.jacobian.col(j), 1e-5));
    }
    CHECK_REFUSED(reactions({.max_steps = 1000}).output(usual_rates()), "stiff, use cvodes");
}

TEST_CASE("an ode_decoder's error is within what it states, and reaches the noise floor") {
    const std::vector<jf::ode_condition> once{{.times = {0.5, 2}, .inputs = {1, 0}}};
    const jf::vector point = jf::vector::LinSpaced(9, -1.5, 1.5);
    jf::matrix exact(18, 9);
    for (jf::Index j = 0; j < 9; ++j) {
        exact.col(j) = exact_decays(once, point, jf::vector::Unit(9, j))[1];
    }
    const jf::point_set samples(jf::matrix(point.transpose()));
    for (const auto solver : solvers) {
        const jf::ode_decoder rough(decays, once, {.solver = solver, .tolerance = 1e-3});
        const double error = (rough.linearize(point).jacobian - exact).norm() / exact.norm();
        CHECK(error < rough.jacobian_accuracy());
        CHECK(std::abs(std::log(jf::jacobian_error(rough, point) / error)) <
              std::log(3)); // other norms
        CHECK(jf::noise_floor_share(rough, samples) == 1);
        CHECK(jf::noise_floor_share(jf::ode_decoder(decays, once, {.solver = solver}), samples) ==
              0);
    }
}

TEST_CASE("the noise floor takes the measured error where too little is stated") {
    const jf::point_set samples(jf::matrix(usual_rates().transpose()));
    const auto share = [&](double tolerance) {
        const jf::ode_decoder boastful =
            reactions({.solver = jf::cvodes, .tolerance = tolerance, .accuracy = 1e-15});
        const jf::any_decoder wrapped = jf::weighted_decoder(boastful, jf::vector::Ones(6));
        CHECK(wrapped.costly());
        return jf::noise_floor_share(wrapped, samples, 2); // that value is 1e-6 of the first
    };
    CHECK(share(1e-3) == 1);
    CHECK(share(1e-11) == 0);
}

TEST_CASE("the measured error is that of the Jacobian behind every wrapper") {
    // By t = 6 the fastest states have decayed far below this absolute tolerance.
    const jf::ode_decoder plain(decays, {{.times = {0.1, 6}, .inputs = {1, 0}}},
                                {.tolerance = 1e-6, .absolute_tolerance = 1e-4});
    const jf::vector point = jf::vector::LinSpaced(9, -1.5, 1.5);
    const jf::vector sizes = plain.output(point).cwiseAbs();
    const jf::any_decoder relative =
        jf::weighted_decoder(jf::fix_parameters(plain, {{"x0", point[0]}}), sizes);
    CHECK(jf::jacobian_error(relative, point.tail(8)) > 100 * jf::jacobian_error(plain, point));
}

TEST_CASE("a failed solve says when and why") {
    for (const auto solver : solvers) {
        const jf::ode_options options{.solver = solver, .tolerance = 1e-6, .max_steps = 3000};
        CHECK_THROWS_AS(reactions(options, 1).output(usual_rates()), jf::solve_error);
        CHECK_REFUSED(reactions(options, 1).linearize(usual_rates()), "as at a singularity");
        CHECK_REFUSED(reactions(options, 2).output(usual_rates()),
                      "at t = 0.5, the rates or their derivatives are not finite");
        CHECK_THROWS_AS(reactions(options, 3).output(usual_rates()), std::domain_error);
        CHECK_THROWS_AS(reactions(options, 4).output(usual_rates()), jf::input_error);
        CHECK_REFUSED(reactions(options).output(0 * usual_rates()), "initial state");
        CHECK_REFUSED(reactions({.solver = solver, .max_steps = 5}).output(usual_rates()),
                      "max_steps is used up");
        const jf::ode_decoder second(
            robertson, {{.times = {0.1}, .inputs = {1}}, {.times = {1}, .inputs = {2}}}, options);
        CHECK_REFUSED(second.output(usual_rates()), "the solve of condition 1 failed");
    }
}

TEST_CASE("a state that decays into the solver's error does not make its power fail") {
    for (const auto solver : solvers) {
        const jf::linearization at = reactions({.solver = solver}, 5).linearize(usual_rates());
        CHECK(at.output[4] == doctest::Approx(1.0 / 3).epsilon(1e-6)); // 1 / (75 k)
        CHECK(at.jacobian(4, 0) == doctest::Approx(-25.0 / 3).epsilon(1e-6));
    }
}

TEST_CASE("threads that share an ode_decoder get the same bits") {
    const jf::ode_decoder decoder = reactions({.solver = jf::cvodes, .tolerance = 1e-4});
    const auto jacobian = [&](jf::Index i) {
        return decoder.linearize(usual_rates() * (1 + 0.1 * static_cast<double>(i))).jacobian;
    };
    std::vector<jf::matrix> found(12);
    jf::openmp_executor(4).run(12, [&](jf::Index i, jf::Index) { found[i] = jacobian(i); });
    for (jf::Index i = 0; i < 12; ++i) {
        CHECK(found[i] == jacobian(i));
    }
}

TEST_CASE("an ode_decoder refuses what it cannot use") {
    const auto with = [](const std::vector<jf::ode_condition>& conditions) {
        return jf::ode_decoder(robertson, conditions);
    };
    CHECK_REFUSED(with({}), "no conditions");
    CHECK_REFUSED(with({{.times = {}}}), "no times");
    CHECK_REFUSED(with({{.times = {2, 1}}}), "not in order");
    CHECK_REFUSED(with({{.times = {1, jf::infinity}}}), "not finite");
    CHECK_REFUSED(with({{.times = {-1}}}), "earlier start_time");
    CHECK_REFUSED(with({{.times = {1}, .inputs = {0}}, {.times = {1}}}),
                  "condition 1 has 0 inputs");
    CHECK_REFUSED(reactions({.tolerance = 0}), "the tolerance is 0");
    CHECK_REFUSED(reactions({.absolute_tolerance = -1}), "absolute tolerance");
    CHECK_REFUSED(reactions({.max_steps = 0}), "max_steps is 0");
    CHECK_REFUSED(reactions({}).linearize(jf::vector::Ones(2)), "the decoder takes 3");
}

} // namespace ode_tests
