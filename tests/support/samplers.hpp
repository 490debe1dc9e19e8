#pragma once

// One sampler type for most tests, with its parts chosen at run time, to keep compiling short.

#include <jeffreys/core/executors.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/moves/snooker_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/moves/walk_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include "support/testing.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <string>

namespace testing {

/// Returns the log density; the gradient is 0 unless it is written.
using density = std::function<double(const jf::vector& point, jf::vector& gradient)>;

inline double flat(const jf::vector& /*x*/, jf::vector& /*gradient*/) { return 0; }

inline density normal(double sd = 1) {
    return [sd](const jf::vector& x, jf::vector& gradient) {
        gradient = -x / (sd * sd);
        return x.dot(gradient) / 2;
    };
}

inline density gaussian(const jf::matrix& precision) {
    return [precision](const jf::vector& x, jf::vector& gradient) {
        gradient.noalias() = -precision.lazyProduct(x);
        return x.dot(gradient) / 2;
    };
}

inline double unit_cube(const jf::vector& x, jf::vector& /*gradient*/) {
    return x.minCoeff() > 0 && x.maxCoeff() < 1 ? 0 : -jf::infinity;
}

inline constexpr std::array move_names{"stretch", "de", "snooker", "walk", "hamiltonian", "all"};

struct recipe {
    density likelihood = normal();
    density prior = flat;
    std::string move = "stretch";
    jf::ladder rungs{};
    bool adaptive = false;
    jf::sampler_options options{.seed = 1};
    jf::Index threads = 1;
    jf::hamiltonian_options hamiltonian{};
};

inline auto make_sampler(const recipe& parts) {
    const auto weigh = [&](const char* name, auto move) {
        return jf::weighted(parts.move == name || parts.move == "all" ? 1 : 0, std::move(move));
    };
    return jf::sampler(
        jf::posterior(jf::with_gradient(parts.prior), jf::with_gradient(parts.likelihood),
                      jf::proper_prior),
        jf::mixture(weigh("stretch", jf::stretch_move{}), weigh("de", jf::de_move{}),
                    weigh("snooker", jf::snooker_move{}), weigh("walk", jf::walk_move{.subset = 3}),
                    weigh("hamiltonian", jf::hamiltonian_move(parts.hamiltonian))),
        jf::adaptive_ladder{.start = parts.rungs, .time = parts.adaptive ? 100 : jf::infinity},
        parts.options, jf::openmp_executor(parts.threads));
}

using watcher = std::function<bool(const jf::sampler_state&)>;
inline const watcher never_stop = [](const jf::sampler_state& /*state*/) { return false; };

inline jf::chain sample(const recipe& parts, const jf::matrix_view& start, const jf::run_plan& plan,
                        const watcher& watch = never_stop) {
    return make_sampler(parts).run(start, plan, watch);
}

inline jf::matrix normals(jf::Index rows, jf::Index columns, std::uint64_t seed = 1) {
    return jf::random_stream(seed, 1'000'000'007).normals(rows, columns);
}

/// The mean of a function of the point over a chain, with its error.
inline jf::estimate mean_over(const jf::chain& chain,
                              const std::function<double(const jf::vector&)>& function) {
    jf::matrix series(chain.steps(), chain.walkers());
    for (jf::Index row = 0; row < series.size(); ++row) {
        series.data()[row] = function(chain.points().row(row));
    }
    return jf::mean_estimate(series);
}

inline double squared_norm(const jf::vector& x) { return x.squaredNorm(); }

} // namespace testing

#define CHECK_AGREES(found, truth) CHECK(testing::sigmas(found, truth) < testing::allowed_sigmas)
#define CHECK_DIFFERS(found, truth) CHECK(testing::sigmas(found, truth) > testing::allowed_sigmas)
