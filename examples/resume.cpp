// Stops a run part way, resumes it, and checks that it matches an unbroken run.

#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <chrono>

namespace jf = jeffreys;

int main() {
    const auto log_prob = [](const jf::vector& x) { return -x.squaredNorm() / 2; };
    auto sampler = jf::sampler(log_prob, jf::stretch_move{}, {.seed = 1});
    const jf::matrix start = jf::random_stream(1).normals(32, 5);
    const jf::run_plan plan{.warmup = 1'000, .steps = 1'000'000};

    // A job that is cut short.
    jf::run_to_folder("resumed", sampler, start, plan, {.overwrite = true},
                      [](const jf::sampler_state& state) { return state.step == 1'500; });

    // The same call starts a run or goes on with it, so one job script serves a queue.
    const jf::run_summary summary =
        jf::run_to_folder("resumed", sampler, start, plan, {.resume = true}, jf::stop_on_signal{},
                          jf::stop_after(std::chrono::hours(23)), jf::stop_at_ess(2'000));

    const jf::stored_chain stored("resumed");
    const auto unbroken = sampler.run(start, {.warmup = 1'000, .steps = stored.steps()});
    return summary.diagnosis.converged && stored.read_steps(0, stored.steps()) == unbroken.points()
               ? 0
               : 1;
}
