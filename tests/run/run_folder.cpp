#include <jeffreys/io/detail/checkpoint_fields.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/sampling/detail/start_checks.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>

#include "support/property.hpp"
#include "support/samplers.hpp"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

namespace {

std::string bytes_in(const std::filesystem::path& path) {
    return jf::detail::read_file(path, 1 << 28);
}

struct folder_job {
    testing::recipe parts{.move = "all", .rungs = {1, 0.5, 0.2}, .adaptive = true};
    jf::matrix start = testing::normals(8, 3);
    jf::run_plan plan{.warmup = 30, .steps = 100, .thin = 3};
    jf::folder_options options{.resume = true, .notices = nullptr};

    jf::run_summary run(const std::filesystem::path& folder,
                        const testing::watcher& watch = testing::never_stop) const {
        auto sampler = testing::make_sampler(parts);
        return jf::run_to_folder(folder, sampler, start, plan, options, watch);
    }
};

void check_same_run(const std::filesystem::path& a, const std::filesystem::path& b) {
    for (const char* name : {"chain.npy", "log_prob.npy", "log_likelihood.npy"}) {
        CHECK(bytes_in(a / name) == bytes_in(b / name));
    }
    const auto first = jf::load_checkpoint(a / "checkpoint.safetensors").state;
    const auto second = jf::load_checkpoint(b / "checkpoint.safetensors").state;
    CHECK(first.betas == second.betas);
    CHECK(first.tuning == second.tuning);
    CHECK(first.accepted == second.accepted);
    CHECK(first.evaluations == second.evaluations);
    CHECK(first.round_trips == second.round_trips);
}

} // namespace

TEST_CASE("a run folder holds the chain that a run in memory gives, with names and blobs") {
    const testing::temporary_folder top;
    const auto density = [](const jf::vector& x) {
        return jf::with_blob<2>{-x.squaredNorm() / 2, {x.sum(), 7}};
    };
    auto sampler = jf::sampler(density, jf::stretch_move{}, jf::ladder{1, 0.5}, {.seed = 3});
    const jf::run_plan plan{.warmup = 10, .steps = 41, .thin = 2};
    const auto chain = sampler.run(testing::normals(6, 2), plan);
    std::ostringstream notices;
    const auto summary =
        jf::run_to_folder(top / "run", sampler, testing::normals(6, 2), plan,
                          {.resume = true, .parameter_names = {"a", "<b>"}, .notices = &notices});
    const jf::stored_chain stored(top / "run");
    CHECK(jf::read_npy(top / "run/chain.npy").shape == std::vector<jf::Index>{20, 6, 2});
    CHECK(stored.read_steps(0, 20) == chain.points());
    CHECK(stored.read_log_prob(0, 20) == chain.log_prob());
    CHECK(stored.read_log_likelihood(0, 20) == chain.log_likelihood());
    CHECK(stored.read_blobs(0, 20) == chain.blobs());
    CHECK(nlohmann::json::parse(bytes_in(top / "run/summary.json")) == summary.contents);
    CHECK(summary.contents["parameter_names"][1] == "<b>");
    CHECK(summary.contents["converged"] == false);
    CHECK(notices.str().c_str() == doctest::Contains("starting afresh"));
    CHECK(notices.str().c_str() == doctest::Contains("needs 6.72 kB"));

    remove(top / "run/.jeffreys-written"); // the checkpoint then shows whose the blobs are
    CHECK(jf::detail::output_folder(top / "run").written().contains("blobs.npy"));
}

TEST_CASE("a run that is stopped, crashes, or is extended ends with the bytes of an unbroken one") {
    const testing::temporary_folder top;
    folder_job job;
    job.run(top / "unbroken");

    job.plan.steps = 40;
    job.run(top / "extended");
    job.plan.steps = 100;
    job.parts.threads = 2;
    job.run(top / "extended", [&](const jf::sampler_state& /*state*/) {
        return exists(top / "extended/summary.json");
    });
    check_same_run(top / "unbroken", top / "extended");

    for (const jf::Index last : {1, 17, 30, 31, 77}) {
        const auto summary = job.run(
            top / "stopped", [&](const jf::sampler_state& state) { return state.step == last; });
        CHECK(summary.stopped_by == jf::stop_reason::observer);
        CHECK_THROWS(job.run(top / "crashed", [&](const jf::sampler_state& state) {
            return state.step == last ? throw std::runtime_error("crash") : false;
        }));
        CHECK_FALSE(exists(top / "crashed/summary.json"));
    }
    std::ofstream(top / "crashed/chain.npy", std::ios::app) << "half a step";
    for (const char* name : {"stopped", "crashed"}) {
        CHECK(job.run(top / name).stopped_by == jf::stop_reason::steps);
        check_same_run(top / "unbroken", top / name);
    }
}

TEST_CASE("a warm-up that gathers walkers and learns a ridge's direction resumes exactly") {
    const testing::temporary_folder top;
    folder_job job{.parts = {.likelihood = testing::gaussian(jf::matrix::Identity(6, 6) +
                                                             jf::matrix::Constant(6, 6, 1e3)),
                             .move = "all",
                             .hamiltonian = {.dense_metric_up_to = 0}},
                   .start = testing::normals(16, 6),
                   .plan = {.warmup = 200, .steps = 10}};
    job.start(3, 0) = 1e6;
    job.run(top / "unbroken");
    for (const jf::Index last : {1, 13, 58, 141}) {
        job.run(top / "stopped",
                [&](const jf::sampler_state& state) { return state.step == last; });
    }
    job.run(top / "stopped");
    check_same_run(top / "unbroken", top / "stopped");
    const auto first = jf::stored_chain(top / "unbroken").state;
    const auto second = jf::stored_chain(top / "stopped").state;
    CHECK(first.gathered > 0);
    CHECK(first.gathered == second.gathered);
    CHECK(std::ranges::any_of(first.tuning_arrays, [](const auto& entry) {
        return entry.second.rows() > 0 && entry.second.cols() == 7; // the metric's layers
    }));
}

TEST_CASE("a run with constraints is stored in the user's coordinates, and resumes exactly") {
    const testing::temporary_folder top;
    folder_job job;
    job.parts.options.constraints = jf::constraints().simplex("w", 3).between("p", 0.1, 0.7);
    job.start = jf::draw_start(job.parts.options.constraints, 8, 1);
    const auto summary = job.run(top / "unbroken");
    CHECK(summary.contents["parameter_names"][2] == "w[2]");
    const jf::stored_chain stored(top / "unbroken");
    CHECK(stored.read_steps(0, 33) == testing::sample(job.parts, job.start, job.plan).points());
    CHECK(stored.state.constraints.names() == job.parts.options.constraints.names());

    for (const jf::Index last : {17, 77}) {
        job.run(top / "stopped",
                [&](const jf::sampler_state& state) { return state.step == last; });
    }
    job.run(top / "stopped");
    check_same_run(top / "unbroken", top / "stopped");

    job.parts.options.constraints = jf::constraints().simplex("w", 3).between("p", 0.1, 0.8);
    CHECK_REFUSED(job.run(top / "stopped"), "constraints was");
}

TEST_CASE(
    "a resume with other settings or another density is refused by name, and changes nothing") {
    const testing::temporary_folder top;
    folder_job{}.run(top / "run");
    const std::string before = bytes_in(top / "run/summary.json");
    const auto refused = [&](const std::function<void(folder_job&)>& change, const char* words) {
        folder_job job;
        job.plan.steps = 200;
        change(job);
        CHECK_REFUSED(job.run(top / "run"), words);
    };
    refused([](folder_job& job) { job.parts.options.seed = 9; }, "seed was '1' and is now '9'");
    refused([](folder_job& job) { job.parts.move = "de"; }, "move was");
    refused([](folder_job& job) { job.parts.rungs = {1, 0.5, 0.1}; }, "betas was");
    refused([](folder_job& job) { job.parts.adaptive = false; }, "ladder was");
    refused([](folder_job& job) { job.parts.options.periods = {{0, -9, 9}}; }, "periods was");
    refused([](folder_job& job) { job.plan.warmup = 31; }, "warmup was");
    refused([](folder_job& job) { job.plan.thin = 1; }, "thin was");
    refused([](folder_job& job) { job.plan.steps = 99; }, "already has 100 steps");
    refused([](folder_job& job) { job.start = testing::normals(10, 3); }, "walkers was");
    refused([](folder_job& job) { job.start *= 2; }, "the start was");
    refused([](folder_job& job) { job.parts.likelihood = testing::normal(1.000001); },
            "the density has changed");
    refused([](folder_job& job) { job.parts.prior = testing::normal(100); }, "the log prior was");
    refused([](folder_job& job) { job.options.resume = false; }, "already holds a run");
    CHECK(bytes_in(top / "run/summary.json") == before);
}

TEST_CASE("a checkpoint that is cut or changed at any byte is refused, never restarted") {
    const testing::temporary_folder top;
    const folder_job job{.parts = {}, .start = testing::normals(2, 1)};
    job.run(top / "run");
    const auto path = top / "run/checkpoint.safetensors";
    const std::string whole = bytes_in(path);
    for (std::size_t byte = 0; byte < whole.size(); ++byte) {
        std::string changed = whole;
        changed[byte] ^= 0x10;
        for (const std::string& damaged : {whole.substr(0, byte), changed}) {
            std::ofstream(path, std::ios::binary) << damaged;
            CHECK_REFUSED(jf::load_checkpoint(path), "checkpoint.safetensors");
        }
    }
    CHECK_REFUSED(job.run(top / "run"), "checkpoint.safetensors");
    remove(path);
    CHECK_REFUSED(job.run(top / "run"), "no checkpoint");
    std::ofstream(path, std::ios::binary) << whole;
    resize_file(top / "run/log_prob.npy", 200);
    CHECK_REFUSED(job.run(top / "run"), "log_prob.npy");
}

TEST_CASE("any state survives a checkpoint bit for bit") {
    const testing::temporary_folder top;
    testing::check_property([&] {
        jf::random_stream random(*rc::gen::arbitrary<std::uint64_t>());
        const auto setting = *rc::gen::arbitrary<std::string>();
        const bool gradients = random.below(2) == 1;
        jf::checkpoint saved{
            jf::detail::blank_state({random.below(99), random.below(1LL << 52), 1},
                                    jf::detail::falling_powers(1 + random.below(3), 2),
                                    1 + random.below(4), 1 + random.below(4),
                                    {.gradients = gradients, .tuning = random.below(3)},
                                    random.below(3)),
            {{"name", setting}},
            random.uniform()};
        jf::detail::for_each_array(saved.state, [&](const char* /*name*/, auto& values) {
            values = random.normals(values.rows(), values.cols());
        });
        saved.state.replicas.setZero(); // these are row numbers
        saved.state.walkers.tempered.values[0] = -jf::infinity;
        jf::save_checkpoint(top / "first", saved);
        const auto loaded = jf::load_checkpoint(top / "first");
        jf::save_checkpoint(top / "second", loaded);
        RC_ASSERT(loaded.state.plan.steps == saved.state.plan.steps);
        RC_ASSERT(bytes_in(top / "first") == bytes_in(top / "second"));
    });
}

TEST_CASE("a failed run keeps its chain, and resumes with failures rejected") {
    const testing::temporary_folder top;
    folder_job job{.parts = {.likelihood =
                                 [](const jf::vector& x, jf::vector& gradient) {
                                     return x[0] > 2 ? std::nan("")
                                                     : testing::normal()(x, gradient);
                                 }},
                   .start = 0.01 * testing::normals(8, 3),
                   .plan = {.warmup = 0, .steps = 300}};
    CHECK_REFUSED(job.run(top / "run"), "returned NaN");
    CHECK(jf::stored_chain(top / "run").steps() > 0);
    job.parts.options.failures = jf::on_failure::reject;
    CHECK(job.run(top / "run").contents["failures"] > 0);
    job.run(top / "unbroken");
    check_same_run(top / "unbroken", top / "run");
}

TEST_CASE("a folder is locked while it is written, and other people's files are left alone") {
    const testing::temporary_folder top;
    folder_job job;
    job.run(top / "run", [&](const jf::sampler_state& /*state*/) {
        CHECK_REFUSED(job.run(top / "run"), "locked");
        return true;
    });
    job.options = {.overwrite = true, .notices = nullptr};
    CHECK(job.run(top / "run").stopped_by == jf::stop_reason::steps);
    create_directories(top / "paper/figures");
    jf::detail::replace_file(top / "paper/figures/traces.png", "mine");
    job.run(top / "paper");
    job.run(top / "paper");
    CHECK(bytes_in(top / "paper/figures/traces.png") == "mine");
}

TEST_CASE("a folder's record keeps names with blanks and points") {
    const testing::temporary_folder top;
    const jf::detail::output_folder out(top / "");
    const std::set<std::string> names{"figures/dose (mg).npy", " a..b ", "z"};
    out.begin("regression");
    for (const std::string& name : names) {
        out.write_array(name, jf::matrix::Ones(1, 1));
    }
    CHECK(out.written() == names);
    for (const char* name : {"a\nb", "../a", "figures/../../a"}) {
        CHECK_REFUSED(out.write_array(name, jf::matrix::Ones(1, 1)), "a name inside the folder");
    }
    out.begin("regression");
    CHECK_FALSE(exists(top / "figures"));
}

TEST_CASE("a run that reached its effective sample size stays stopped") {
    const testing::temporary_folder top;
    auto sampler = testing::make_sampler({.move = "hamiltonian"});
    const auto run = [&] {
        return jf::run_to_folder(top / "run", sampler, testing::normals(8, 3),
                                 {.warmup = 50, .steps = 1'000'000'000'000},
                                 {.resume = true, .notices = nullptr}, jf::stop_at_ess(300));
    };
    const auto first = run();
    CHECK(first.stopped_by == jf::stop_reason::target_ess);
    CHECK(first.diagnosis.min_ess >= 300);
    CHECK(run().contents == first.contents);
}
