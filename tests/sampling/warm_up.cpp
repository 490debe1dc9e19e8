#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/sampling/start.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include "support/samplers.hpp"

#include <cmath>
#include <numbers>

namespace {

constexpr jf::run_plan usual_plan{.warmup = 500, .steps = 1000};

/// Warm-up included.
double gradients_per_sample(const jf::chain& chain) {
    const jf::verdict verdict = jf::diagnose(chain);
    CHECK(verdict.converged);
    return static_cast<double>(chain.state.evaluations) / verdict.min_ess;
}

jf::chain hamiltonian_chain(const testing::density& density, jf::Index dimension,
                            const jf::sampler_options& options = {.seed = 1},
                            const jf::run_plan& plan = usual_plan) {
    return testing::sample({.likelihood = density, .move = "hamiltonian", .options = options},
                           testing::normals(24, dimension, options.seed), plan);
}

/// A unit normal, and another with this share of the mass, at 30 on every axis.
testing::density two_modes(double log_share, double width) {
    return [=](const jf::vector& x, jf::vector& gradient) {
        const jf::vector z = (x.array() - 30) / width;
        const double near = -x.squaredNorm() / 2;
        const double far =
            log_share - static_cast<double>(x.size()) * std::log(width) - z.squaredNorm() / 2;
        const double weight = 1 / (1 + std::exp(near - far));
        gradient = -(1 - weight) * x - weight * z / width;
        return std::max(near, far) + std::log1p(std::exp(-std::abs(near - far)));
    };
}

jf::Index walkers_beyond(const jf::chain& chain, double mark) {
    return (chain.state.walkers.points.rowwise().mean().array() > mark).count();
}

} // namespace

TEST_CASE("warm-up brings in a walker that starts far away") {
    for (const std::string move : {"de", "stretch"}) {
        for (const double far : {1e3, 1e8}) {
            CAPTURE(move);
            CAPTURE(far);
            jf::matrix start = testing::normals(32, 3);
            start(5, 1) = far;
            const auto chain =
                testing::sample({.move = move}, start, {.warmup = 200, .steps = 2000});
            CHECK(chain.state.gathered > 0);
            CHECK_AGREES(testing::mean_over(chain, testing::squared_norm), 3);
            CHECK_DIFFERS(testing::mean_over(chain, testing::squared_norm), 3.6);
        }
    }
    jf::matrix start = testing::normals(32, 3);
    start(5, 1) = 1e8;
    const auto left = testing::sample({.move = "de", .options = {.gather_walkers = false}}, start,
                                      {.warmup = 200, .steps = 10});
    CHECK(left.points().maxCoeff() > 1e3);
}

TEST_CASE("warm-up empties a mode without mass, and keeps a true one, however wide or narrow" *
          doctest::test_suite("slow")) {
    for (const std::string move : {"de", "stretch", "hamiltonian"}) {
        for (const double width : {1e-3, 1.0, 3.0}) {
            for (const jf::Index dimension : {3, 12}) {
                CAPTURE(move);
                CAPTURE(width);
                CAPTURE(dimension);
                jf::matrix start = testing::normals(32, dimension);
                start.topRows(3) = 30 + width * start.topRows(3).array();
                const auto run = [&](double log_share) {
                    return testing::sample(
                        {.likelihood = two_modes(log_share, width), .move = move}, start,
                        {.warmup = 200, .steps = 100});
                };
                const jf::chain kept = run(-2);
                CHECK(walkers_beyond(kept, 15) > 0);
                CHECK(walkers_beyond(kept, 15) < 32);
                CHECK_FALSE(jf::diagnose(kept).converged);
                CHECK(walkers_beyond(run(-60), 15) == 0);
            }
        }
    }
}

TEST_CASE("a ridge costs few gradients, however narrow") {
    for (const double width : {1e-2, 1e-4, 1e-7}) {
        CAPTURE(width);
        const jf::vector across = jf::vector{{1, -1, 0}}.normalized();
        const auto chain = hamiltonian_chain(
            [&](const jf::vector& x, jf::vector& gradient) {
                const double off = across.dot(x);
                const jf::vector along = x - off * across;
                gradient = -along - off / (width * width) * across;
                return -(along.squaredNorm() + off * off / (width * width)) / 2;
            },
            3);
        CHECK(gradients_per_sample(chain) < 20);
        const auto spread = testing::mean_over(
            chain, [&](const jf::vector& x) { return std::pow(across.dot(x) / width, 2); });
        CHECK_AGREES(spread, 1);
        CHECK_DIFFERS(spread, 1.2);
    }
}

TEST_CASE("ridges are learned in more dimensions than walkers" * doctest::test_suite("slow")) {
    for (const jf::Index dimension : {40, 100, 400}) {
        CAPTURE(dimension);
        jf::matrix axes = testing::normals(6, dimension, 7);
        jf::detail::factor_rows(axes);
        const Eigen::ArrayXd widths{{1e-3, 1e-2, 1e-2, 0.1, 10, 30}};
        const auto chain = hamiltonian_chain(
            [&](const jf::vector& x, jf::vector& gradient) {
                const jf::vector pull =
                    axes.lazyProduct(x).array() * (widths.square().inverse() - 1);
                gradient = -x - axes.transpose().lazyProduct(pull);
                return x.dot(gradient) / 2;
            },
            dimension, {.seed = 1}, {.warmup = 500, .steps = 400});
        CHECK(gradients_per_sample(chain) < 100);
        const auto spread = testing::mean_over(chain, [&](const jf::vector& x) {
            return (axes.lazyProduct(x).array() / widths).square().mean();
        });
        CHECK_AGREES(spread, 1);
        CHECK_DIFFERS(spread, 1.15);
    }
}

TEST_CASE("a Poisson regression converges from starts at which its rates overflow" *
          doctest::test_suite("slow")) {
    for (const double scale : {1, 10}) {
        const Eigen::ArrayXd ages = scale * Eigen::ArrayXd::LinSpaced(60, 20, 80);
        const Eigen::ArrayXd counts = (0.04 * ages / scale).exp().round();
        const auto poisson = [&](const jf::vector& p, jf::vector& gradient) {
            const Eigen::ArrayXd logs = p[0] + p[1] * ages;
            const Eigen::ArrayXd rates = logs.unaryExpr([](double x) { return std::exp(x); });
            gradient << (counts - rates).sum(), ((counts - rates) * ages).sum();
            return (counts * logs - rates).sum();
        };
        for (std::uint64_t seed = 1; seed <= 10; ++seed) {
            CAPTURE(scale);
            CAPTURE(seed);
            const auto chain = hamiltonian_chain(poisson, 2, {.seed = seed});
            CHECK(gradients_per_sample(chain) < 20);
            // Rounding the counts moves the slope by less than this; its sd is 0.003.
            CHECK(std::abs(scale * chain.coordinate(1).mean() - 0.04) < 5e-4);
        }
    }
}

TEST_CASE("warm-up excuses a NaN that an overflow made, and neither an exception nor another NaN") {
    const auto run = [](const std::function<double(double)>& beyond) {
        const testing::density density = [&](const jf::vector& x, jf::vector& /*gradient*/) {
            return x[0] > 1 ? beyond(1e3 * x[0]) : -x.squaredNorm() / 2;
        };
        return testing::sample({.likelihood = density}, 0.1 * testing::normals(8, 3),
                               {.warmup = 200, .steps = 0});
    };
    CHECK(run([](double x) { return 0 * std::exp(x); }).state.step == 200);
    CHECK_REFUSED(run([](double x) { return std::exp(-x) + std::sqrt(-x); }), "returned NaN");
    CHECK_REFUSED(
        run([](double x) { return std::exp(x) > 0 ? throw std::runtime_error("mine") : 0.0; }),
        "mine");
}

TEST_CASE("a parameter without a proper prior is said to run off, by its name") {
    const testing::density improper = [](const jf::vector& x, jf::vector& /*gradient*/) {
        return -x.tail(2).squaredNorm() / 2;
    };
    const auto named = jf::constraints().real("level").real("rest", 2);
    const auto chain =
        testing::sample({.likelihood = improper, .options = {.seed = 1, .constraints = named}},
                        1e101 * testing::normals(8, 3), {.warmup = 0, .steps = 50});
    CHECK(jf::diagnose(chain).reasons.at(0).starts_with("no bounds: level"));
}

TEST_CASE("an angle costs the same on its seam as opposite it") {
    constexpr double pi = std::numbers::pi;
    const auto cost = [&](double centre) {
        const auto chain = hamiltonian_chain(
            [&](const jf::vector& x, jf::vector& gradient) {
                gradient << -2500 * std::sin(x[0] - centre), -x[1], -x[2];
                return 2500 * std::cos(x[0] - centre) - x.tail(2).squaredNorm() / 2;
            },
            3, {.seed = 1, .periods = {{0, -pi, pi}}});
        const auto spread = testing::mean_over(chain, [&](const jf::vector& x) {
            return 2500 * std::pow(std::sin(x[0] - centre), 2);
        });
        CHECK_AGREES(spread, 1);
        CHECK_DIFFERS(spread, 1.2);
        return gradients_per_sample(chain);
    };
    CHECK(std::abs(std::log(cost(pi) / cost(0))) < std::log(1.5));
}

TEST_CASE("a gradient with a wrong sign or scale is refused by its coordinate") {
    const auto spoiled = [](double factor) {
        return [factor](const jf::vector& x, jf::vector& gradient) {
            gradient = -x.array().cube() - x.array();
            gradient[2] *= factor;
            return 1e4 - (x.array().pow(4) / 4 + x.array().square() / 2).sum();
        };
    };
    const jf::run_plan brief{.warmup = 5, .steps = 5};
    for (const double factor : {-1.0, 0.0, 0.5, 1.1, 1e3}) {
        CAPTURE(factor);
        CHECK_REFUSED(hamiltonian_chain(spoiled(factor), 4, {}, brief), "wrong in coordinate 2");
    }
    CHECK(hamiltonian_chain(spoiled(1), 4, {}, brief).steps() == 5);
    CHECK(hamiltonian_chain(spoiled(0.5), 4, {.check_gradient = false}, brief).steps() == 5);
    const auto named = jf::constraints().real("mu", 2).positive("sigma");
    CHECK_REFUSED(
        testing::sample(
            {.likelihood = spoiled(-1), .move = "hamiltonian", .options = {.constraints = named}},
            jf::draw_start(named, 24, 1), brief),
        "wrong in sigma");
}

TEST_CASE("kinks, steps and single precision do not condemn a sound gradient") {
    const std::vector<testing::density> sound{
        [](const jf::vector& x, jf::vector& gradient) {
            gradient = -x.array().sign();
            return -x.lpNorm<1>();
        },
        [](const jf::vector& x, jf::vector& gradient) {
            gradient = -x;
            return 0.01 * (50 * x).array().floor().sum() - x.squaredNorm() / 2;
        },
        [](const jf::vector& x, jf::vector& gradient) {
            gradient = -x;
            return static_cast<double>(static_cast<float>(1000 - x.squaredNorm() / 2));
        }};
    for (const testing::density& density : sound) {
        for (std::uint64_t seed = 1; seed <= 20; ++seed) {
            CHECK(
                hamiltonian_chain(density, 8, {.seed = seed}, {.warmup = 0, .steps = 1}).steps() ==
                1);
        }
    }
}
