#include <jeffreys/core/box.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include "support/allocations.hpp"
#include "support/samplers.hpp"

#include <chrono>
#include <csignal>
#include <random>
#include <string>
#include <thread>

TEST_CASE("a seed gives the same chain for any thread count, with every move") {
    const testing::density delayed = [](const jf::vector& x, jf::vector& gradient) {
        thread_local std::minstd_rand delays(std::random_device{}());
        if (delays() % 16 == 0) {
            std::this_thread::sleep_for(std::chrono::microseconds(delays() % 100));
        }
        return testing::normal()(x, gradient);
    };
    const jf::matrix start = testing::normals(10, 3);
    const jf::run_plan plan{.warmup = 15, .steps = 15};
    for (const std::string move : testing::move_names) {
        CAPTURE(move);
        testing::recipe parts{
            .likelihood = delayed, .move = move, .rungs = {1, 0.5, 0.2}, .adaptive = true};
        const auto serial = testing::sample(parts, start, plan);
        for (const jf::Index threads : {2, 7}) {
            parts.threads = threads;
            const auto threaded = testing::sample(parts, start, plan);
            CHECK(threaded.points() == serial.points());
            CHECK(threaded.log_likelihood() == serial.log_likelihood());
        }
        parts.options.seed = 2;
        CHECK(testing::sample(parts, start, plan).points() != serial.points());
    }
}

TEST_CASE(
    "two equally seeded samplers, interleaved and extended step by step, match an unbroken run") {
    const jf::matrix start = testing::normals(10, 3);
    for (const std::string move : testing::move_names) {
        CAPTURE(move);
        const testing::recipe parts{.move = move, .rungs = {1, 0.5, 0.2}, .adaptive = true};
        const auto unbroken = testing::sample(parts, start, {.warmup = 30, .steps = 30, .thin = 3});
        std::array samplers{testing::make_sampler(parts), testing::make_sampler(parts)};
        const testing::watcher at_once = [](const jf::sampler_state& /*state*/) { return true; };
        std::array chains{samplers[0].run(start, {30, 30, 3}, at_once),
                          samplers[1].run(start, {30, 30, 3}, at_once)};
        for (int turn = 0; turn < 2 * 59; ++turn) { // each chain also changes hands
            samplers[turn / 3 % 2].extend(chains[turn % 2], 30, at_once);
        }
        for (const auto& chain : chains) {
            CHECK(chain.steps() == 10);
            CHECK(chain.points() == unbroken.points());
            CHECK(chain.state.betas == unbroken.state.betas);
            CHECK(chain.state.tuning == unbroken.state.tuning);
        }
    }
}

TEST_CASE("10^12 steps can be asked for and stopped after 1,000") {
    const auto chain =
        testing::sample({}, testing::normals(4, 2), {.warmup = 0, .steps = 1'000'000'000'000},
                        [](const jf::sampler_state& state) { return state.step == 1000; });
    CHECK(chain.steps() == 1000);
    CHECK(chain.stopped_by == jf::stop_reason::observer);
}

TEST_CASE("after warm-up, stepping allocates nothing, with any move") {
    for (const std::string move : testing::move_names) {
        CAPTURE(move);
        auto sampler =
            testing::make_sampler({.move = move, .rungs = {1, 0.5, 0.2}, .adaptive = true});
        auto state = sampler.begin(testing::normals(10, 3), {.warmup = 80, .steps = 60});
        sampler.advance(state, [](const jf::sampler_state& seen) { return seen.step == 80; });
        CHECK(testing::allocations_in([&] { sampler.advance(state); }) == 0);
        CHECK(testing::allocations_in([&] { sampler.evaluate_walkers(state); }) > 0);
    }
}

TEST_CASE("a run stops at a wall time, a signal, or a target effective sample size") {
    auto sampler =
        jf::sampler(jf::with_gradient(testing::normal()), jf::hamiltonian_move{}, {.seed = 1});
    const jf::matrix start = testing::normals(8, 3);
    const jf::run_plan endless{.warmup = 50, .steps = 1'000'000'000};
    CHECK(sampler.run(start, endless, jf::stop_after(std::chrono::milliseconds(5))).stopped_by ==
          jf::stop_reason::wall_time);

    const auto interrupted = sampler.run(
        start, endless,
        [](const jf::sampler_state& state) {
            if (state.step == 60) {
                std::raise(SIGTERM);
            }
        },
        jf::stop_on_signal{});
    CHECK(interrupted.stopped_by == jf::stop_reason::signal);
    CHECK(interrupted.steps() == 10);

    const auto enough = sampler.run(start, endless, jf::stop_at_ess(500));
    CHECK(enough.stopped_by == jf::stop_reason::target_ess);
    CHECK(jf::diagnose(enough).converged);
    CHECK(jf::diagnose(enough).min_ess >= 500);
}
