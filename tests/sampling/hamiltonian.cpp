#include <jeffreys/core/any_region.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/adaptation.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/trajectory.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include "support/samplers.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace {

/// Neal's funnel: v is N(0, 3^2), and the rest are N(0, e^v).
double centred_funnel(const jf::vector& x, jf::vector& gradient) {
    const auto rest = x.tail(x.size() - 1);
    const double precision = std::exp(std::min(-x[0], 300.0));
    const double half_count = static_cast<double>(rest.size()) / 2;
    gradient[0] = -x[0] / 9 - half_count + precision * rest.squaredNorm() / 2;
    gradient.tail(rest.size()) = -precision * rest;
    return -x[0] * x[0] / 18 - half_count * x[0] - precision * rest.squaredNorm() / 2;
}

/// The same prior as v and z = x e^(-v/2), with each x observed as 1 with unit noise.
double observed_funnel(const jf::vector& x, jf::vector& gradient) {
    const auto z = x.tail(x.size() - 1).array();
    const double scale = std::exp(std::min(x[0] / 2, 100.0));
    gradient[0] = -x[0] / 9 - ((scale * z - 1) * scale * z).sum() / 2;
    gradient.tail(z.size()) = -z - (scale * z - 1) * scale;
    return -x[0] * x[0] / 18 - z.square().sum() / 2 - (scale * z - 1).square().sum() / 2;
}

/// An evaluator of one's own: a standard normal between a region's walls.
struct walled_normal {
    static constexpr bool differentiable = true;
    static jf::serial_executor runner() { return {}; }

    void evaluate(jf::walker_set& set, std::span<const jf::Index> rows) const {
        for (const jf::Index row : rows) {
            set.reference.values[row] = area(set.points.row(row));
            set.tempered.values[row] = -set.points.row(row).squaredNorm() / 2;
            set.tempered.gradients.row(row) = -set.points.row(row);
        }
    }

    double next_wall(const jf::vector_view& point, const jf::vector_view& velocity,
                     jf::vector_ref normal) const {
        return area.next_wall(point, velocity, normal);
    }

    jf::any_region area;
};

jf::chain sample_region(const jf::any_region& area, const testing::density& likelihood,
                        const jf::run_plan& plan) {
    auto sampler = jf::sampler(jf::posterior(area, jf::with_gradient(likelihood)),
                               jf::hamiltonian_move{}, {.seed = 1});
    return sampler.run(jf::draw_start(area, 16, 1), plan);
}

} // namespace

TEST_CASE(
    "leapfrog paths retrace themselves through reflections, and lose energy as the step squared") {
    const jf::matrix start = 0.3 * testing::normals(4, 3);
    const auto round_trip = [&](const jf::any_region& area, jf::Index leaps) {
        auto state = jf::sampler(jf::posterior(area, jf::with_gradient(testing::normal())),
                                 jf::hamiltonian_move{})
                         .begin(start, {});
        walled_normal typed{area};
        jf::detail::evaluator_view evaluator(typed);
        jf::matrix factor{{0.3, 0, 0}, {0.1, 0.4, 0}, {-0.1, 0.2, 0.5}};

        jf::matrix layers;
        jf::detail::lockstep_paths paths;
        paths.plans.push_back(
            {{factor.data(), 3, true, &layers}, 1, 4 / static_cast<double>(leaps), leaps});
        paths.velocities = 2 * testing::normals(4, 3, 2);
        paths.follow(state.walkers, evaluator, {});
        const double energy_error = paths.energy_errors.norm();
        CHECK(energy_error < 1);
        state.walkers = paths.at;
        paths.velocities *= -1;
        paths.follow(state.walkers, evaluator, {});
        CHECK((paths.at.points - start).norm() < 1e-9);
        return energy_error;
    };
    round_trip(jf::box(3, -1, 1), 50);
    round_trip(jf::ball(3, 1.2), 50);
    CHECK(round_trip(jf::unbounded(3), 50) / round_trip(jf::unbounded(3), 100) ==
          doctest::Approx(4).epsilon(0.01));
}

TEST_CASE("Hamiltonian moves learn a 300-dimensional Gaussian whose scales span a million" *
          doctest::test_suite("slow")) {
    const Eigen::ArrayXd variances =
        (Eigen::ArrayXd::LinSpaced(300, -6, 6) * std::numbers::ln10).exp();
    const testing::density scaled = [&](const jf::vector& x, jf::vector& gradient) {
        gradient = -x.array() / variances;
        return x.dot(gradient) / 2;
    };
    const auto chain = testing::sample({.likelihood = scaled, .move = "hamiltonian"},
                                       testing::normals(16, 300), {.warmup = 300, .steps = 500});
    CHECK(jf::diagnose(chain).converged);
    CHECK(chain.state.divergences == 0);
    for (const jf::Index first : {0, 140, 280}) {
        const auto spread = testing::mean_over(chain, [&](const jf::vector& x) {
            return (x.array().square() / variances).segment(first, 20).mean();
        });
        CHECK_AGREES(spread, 1);
        CHECK_DIFFERS(spread, 1.1);
    }
}

TEST_CASE("Hamiltonian moves sample a non-centred funnel, and flag the centred one" *
          doctest::test_suite("slow")) {
    const auto mean_v =
        [](double prior_variance) { // by quadrature: the nine observations are N(0, 1 + e^v)
            const Eigen::ArrayXd v = Eigen::ArrayXd::LinSpaced(4001, -20, 20);
            const Eigen::ArrayXd variance = 1 + v.exp();
            const Eigen::ArrayXd weight =
                (-v.square() / (2 * prior_variance) - 4.5 * (variance.log() + 1 / variance)).exp();
            return (v * weight).sum() / weight.sum();
        };
    const jf::run_plan plan{.warmup = 400, .steps = 3000};
    const auto chain = testing::sample({.likelihood = observed_funnel, .move = "hamiltonian"},
                                       testing::normals(16, 10), plan);
    CHECK(jf::diagnose(chain).converged);
    CHECK_AGREES(jf::mean_estimate(chain.coordinate(0)), mean_v(9));
    CHECK_DIFFERS(jf::mean_estimate(chain.coordinate(0)), mean_v(3));

    const auto centred = testing::sample({.likelihood = centred_funnel, .move = "hamiltonian"},
                                         testing::normals(16, 10), {.warmup = 400, .steps = 500});
    CHECK(centred.state.divergences > 0);
    CHECK_FALSE(jf::diagnose(centred).converged);
}

TEST_CASE("a second try with shorter steps samples a place that is too sharp for the first" *
          doctest::test_suite("slow")) {
    // v is N(0, 1.2^2), and two more are N(0, e^v).
    const testing::density mild = [](const jf::vector& x, jf::vector& gradient) {
        const double value = centred_funnel(x, gradient);
        constexpr double extra = 1 / 1.44 - 1.0 / 9;
        gradient[0] -= extra * x[0];
        return value - extra * x[0] * x[0] / 2;
    };
    jf::matrix start = testing::normals(8000, 3); // in equilibrium
    start.col(0) *= 1.2;
    start.rightCols(2).array().colwise() *= (start.col(0).array() / 2).exp();
    auto sampler = testing::make_sampler({.likelihood = mild, .move = "hamiltonian"});
    auto state = sampler.begin(start, {.warmup = 0, .steps = 60});
    sampler.advance(state, [](const jf::sampler_state& /*seen*/) { return true; });
    using path = jf::detail::path_adaptation;
    state.tuning(0, path::log_step) = std::log(1.2); // unstable where v is under about -1
    state.tuning(0, path::log_time) = std::log(6.0);
    const Eigen::ArrayXd before = state.walkers.points.col(0);
    sampler.advance(state);
    const Eigen::ArrayXd after = state.walkers.points.col(0);
    CHECK(((before < -2) && (after != before)).count() > 0.8 * (before < -2).count());
    const double share = (after < -2).cast<double>().mean();
    const jf::estimate neck{share, std::sqrt(share / 8000)};
    CHECK_AGREES(neck, std::erfc(2 / 1.2 / std::numbers::sqrt2) / 2);
    CHECK_DIFFERS(neck, std::erfc(std::numbers::sqrt2) / 2); // were the sd 1
}

TEST_CASE("Hamiltonian moves reflect at the walls of a box and a ball" *
          doctest::test_suite("slow")) {
    const testing::density slope = [](const jf::vector& x, jf::vector& gradient) {
        gradient.setConstant(-3);
        return -3 * x.sum();
    };
    const jf::run_plan plan{.warmup = 200, .steps = 2000};
    const auto boxed = sample_region(jf::box(4, 0, 1), slope, plan);
    const auto mean = testing::mean_over(boxed, [](const jf::vector& x) { return x.mean(); });
    CHECK_AGREES(mean, 1.0 / 3 - 1 / std::expm1(3.0));
    CHECK_DIFFERS(mean, 1.0 / 3); // without the far wall
    CHECK(boxed.state.acceptance().mean() > 0.6);

    const auto round = sample_region(jf::ball(4, 2), testing::flat, plan);
    CHECK_AGREES(testing::mean_over(round, testing::squared_norm), 4 * 4.0 / 6);
    CHECK_DIFFERS(testing::mean_over(round, testing::squared_norm), 4 * 5.0 / 7); // of a 5-ball
    CHECK(jf::diagnose(round).converged);

    const auto soft = sample_region(jf::gaussian_weight(4, 2), testing::normal(2), plan);
    CHECK_AGREES(testing::mean_over(soft, testing::squared_norm), 4 * 2);
}

TEST_CASE("a wall that only the density knows of rejects Hamiltonian paths without bias" *
          doctest::test_suite("slow")) {
    const auto chain =
        testing::sample({.prior = testing::unit_cube, .move = "hamiltonian"},
                        jf::draw_start(jf::box(3, 0, 1), 16, 1), {.warmup = 200, .steps = 4000});
    const auto mean = testing::mean_over(chain, [](const jf::vector& x) { return x.mean(); });
    CHECK_AGREES(mean, -std::expm1(-0.5) /
                           (std::sqrt(std::numbers::pi / 2) * std::erf(1 / std::numbers::sqrt2)));
    CHECK_DIFFERS(mean, 0.5);
    CHECK(chain.state.divergences == 0);
}

TEST_CASE("a path crosses the seam of an angle whose prior is a box") {
    constexpr double turn = 2 * std::numbers::pi;
    const testing::density narrow = [](const jf::vector& x, jf::vector& gradient) {
        gradient = -40 * (x.array() - 0.1).sin();
        return 40 * (x.array() - 0.1).cos().sum();
    };
    auto sampler = jf::sampler(jf::posterior(jf::box(3, 0, turn), jf::with_gradient(narrow)),
                               jf::hamiltonian_move{},
                               {.seed = 1, .periods = {{0, 0, turn}, {1, 0, turn}, {2, 0, turn}}});
    const auto chain =
        sampler.run(jf::draw_start(jf::box(3, 0.2, 0.4), 8, 1), {.warmup = 150, .steps = 2000});
    const jf::estimate skew = testing::mean_over(
        chain, [](const jf::vector& x) { return (x.array() - 0.1).sin().mean(); });
    CHECK_AGREES(skew, 0);
    CHECK_DIFFERS(skew, 0.07); // what a wall at the seam would give
}
