#include <jeffreys/core/detail/team_size.hpp>
#include <jeffreys/core/executors.hpp>

#include "support/testing.hpp"

#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

TEST_CASE("threads run each task once and pass on the first task's exception") {
    const jf::openmp_executor threads(3);
    std::vector<int> calls(100);
    threads.run(100, [&](jf::Index task, jf::Index worker) { calls[task] += worker < 3 ? 1 : 2; });
    CHECK(calls == std::vector<int>(100, 1));

    const auto failing = [](jf::Index task, jf::Index /*worker*/) {
        if (task >= 40) {
            throw std::domain_error(std::to_string(task));
        }
    };
    CHECK_THROWS_WITH_AS(threads.run(100, failing), "40", std::domain_error);
    CHECK_REFUSED(jf::openmp_executor(-1), "thread count");
}

namespace {

/// The seconds that a team of at most `most` takes for 10 s of work, in loops of 1 ms.
/// `cost(threads, now)` is a loop's time in milliseconds.
template <class Cost>
double simulated_seconds(jf::Index most, const Cost& cost) {
    jf::detail::team_size team;
    double now = 0;
    for (int loop = 0; loop < 10'000; ++loop) {
        const jf::Index threads = team.choose(most, now);
        const double passed = threads > 1 ? 1e-3 * cost(static_cast<double>(threads), now) : 1e-3;
        now += passed;
        if (threads > 1) {
            team.record(threads, 1e-3, passed, now);
        }
    }
    return now;
}

} // namespace

TEST_CASE("a team shrinks while it loses time, and only then") {
    const auto with_cores = [](double cores) {
        return [=](double threads, double /*now*/) { return threads > cores ? 8 : 1 / threads; };
    };
    CHECK(simulated_seconds(2, with_cores(2)) == doctest::Approx(5));
    CHECK(simulated_seconds(2, with_cores(1)) < 10.2); // and 80 if it did not shrink
    CHECK(simulated_seconds(16, with_cores(15)) < 1);  // the other threads stay at work
    // The neighbour leaves after 1 s, or comes then.
    CHECK(simulated_seconds(2, [](double, double now) { return now < 1 ? 8 : 0.5; }) < 6);
    CHECK(simulated_seconds(2, [](double, double now) { return now < 1 ? 0.5 : 8; }) < 9.2);
    // An interruption of 20 ms each second.
    double next = 1;
    CHECK(simulated_seconds(2, [&](double, double now) {
              return now > next && (next += 1) > 0 ? 20 : 0.5;
          }) < 5.11);
}

TEST_CASE("loops of a few microseconds are not shared, however they seem to gain") {
    jf::detail::team_size team;
    for (int loop = 0; loop < 10'000; ++loop) {
        team.record(2, 12e-6, 6e-6, 0);
    }
    CHECK(team.choose(2, 0) == 1);
}

TEST_CASE("time that a task spends asleep counts as its work") {
    const jf::detail::work_timer timer;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    CHECK(timer.seconds() >= 0.02);
}

#ifdef _OPENMP
TEST_CASE("a team that has shrunk to one thread runs each task once, and hands on a long loop") {
    const bool fixed = jf::detail::team_is_fixed();
    unsetenv("OMP_DYNAMIC");
    const jf::openmp_executor threads(2);
    if (fixed) {
        setenv("OMP_DYNAMIC", "false", 1);
    }
    jf::detail::own_team().record(2, 0, 1, jf::infinity); // a failure, and no further trial
    std::vector<int> team(10);
    threads.run(10, [&](jf::Index task, jf::Index /*worker*/) {
        team[task] += omp_get_num_threads();
        std::this_thread::sleep_for(std::chrono::milliseconds(task == 0 ? 110 : 0));
    });
    CHECK(team == std::vector{1, 2, 2, 2, 2, 2, 2, 2, 2, 2});
    jf::detail::own_team() = {};
}
#endif
