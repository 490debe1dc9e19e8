// Samples posteriors from standard normal starts in free coordinates, and prints a line of JSON
// for each run.

#include <jeffreys/io/npy.hpp>
#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>

#include "models.hpp"

#include <nlohmann/json.hpp>

#include <ctime>
#include <iostream>
#include <map>
#include <span>

namespace {

namespace jf = jeffreys;

constexpr const char* usage =
    R"(Usage: posteriors NAME|all hamiltonian|de|stretch|all [FLAG VALUE ...]
  --seed S, --seeds N    N runs, from seed S on (1 and 1)
  --walkers, --warmup, --steps
                         by default 24 walkers and the default run_plan for the Hamiltonian move,
                         and for the others what `jeffreys sample` takes
  --target-ess N         stop there, or else after ten times the usual steps
  --chain FILE           write the last run's quantities as npy: steps, walkers, quantities
  --data FOLDER          of NAME.json (../shared/posteriors)
)";

struct flag_list {
    std::map<std::string, std::string> values{
        {"--seed", "1"},   {"--seeds", "1"},
        {"--walkers", ""}, {"--warmup", ""},
        {"--steps", ""},   {"--target-ess", ""},
        {"--chain", ""},   {"--data", JEFFREYS_SOURCE_DIR "/../shared/posteriors"}};

    jf::Index count(const std::string& flag, jf::Index usual = 0) const {
        const std::string& text = values.at(flag);
        if (text.size() > 15 || text.find_first_not_of("0123456789") != std::string::npos) {
            throw jf::input_error(flag + " is " + text + "; give a whole number");
        }
        return text.empty() ? usual : std::stol(text);
    }
};

jf::any_move move_named(const std::string& name) {
    if (name != "hamiltonian" && name != "de" && name != "stretch") {
        throw jf::input_error("there is no move " + name + "; give hamiltonian, de or stretch");
    }
    return name == "de"        ? jf::any_move(jf::de_move{})
           : name == "stretch" ? jf::any_move(jf::stretch_move{})
                               : jf::any_move(jf::hamiltonian_move{});
}

struct evaluations {
    jf::Index values = 0; // without a gradient
    jf::Index gradients = 0;
};

struct counted_density {
    void values(const jf::matrix_view& points, jf::vector_ref out) {
        count->values += points.rows();
        density.values(points, out);
    }
    void values_and_gradients(const jf::matrix_view& points, jf::vector_ref out,
                              jf::matrix_ref gradients) {
        count->gradients += points.rows();
        density.values_and_gradients(points, out, gradients);
    }

    jf::any_density density;
    evaluations* count;
};

nlohmann::ordered_json run(const posteriors::model& posterior, const std::string& move,
                           const flag_list& flags, std::uint64_t seed) {
    const jf::Index size = posterior.parameters.free_dimension();
    const bool ensemble = move != "hamiltonian";
    const jf::Index walkers =
        flags.count("--walkers", ensemble ? std::max<jf::Index>(32, 4 * size) : 24);
    const jf::Index target = flags.count("--target-ess");
    jf::run_plan plan = ensemble ? jf::run_plan{500 * size, 2000 * size} : jf::run_plan{};
    plan.warmup = flags.count("--warmup", plan.warmup);
    plan.steps = flags.count("--steps", plan.steps * (target > 0 ? 10 : 1));

    evaluations all;
    evaluations in_warmup;
    auto sampler = jf::sampler(counted_density{posterior.density, &all}, move_named(move),
                               {.seed = seed, .constraints = posterior.parameters});
    const auto count_warmup = [&](const jf::sampler_state& state) {
        in_warmup = state.step <= plan.warmup ? all : in_warmup;
    };
    const std::clock_t began = std::clock();
    try {
        const jf::chain chain =
            sampler.run(jf::draw_start(posterior.parameters, walkers, seed), plan, count_warmup,
                        jf::stop_at_ess(target > 0 ? static_cast<double>(target) : jf::infinity));
        const double seconds = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
        const jf::verdict verdict = jf::diagnose(chain, posterior.parameters.names());
        const jf::matrix quantities = quantities_of(posterior, chain.points());
        const posteriors::errors found = errors_of(posterior, quantities);
        if (const std::string& path = flags.values.at("--chain"); !path.empty()) {
            jf::write_npy(path, quantities, {chain.steps(), walkers, quantities.cols()});
        }
        return {{"converged", verdict.converged},
                {"right", found.right()},
                {"mean_error", found.mean},
                {"sd_ratio", found.sd_ratio},
                {"worst", found.worst},
                {"min_ess", verdict.min_ess},
                {"values", all.values},
                {"gradients", all.gradients},
                {"warmup_values", in_warmup.values},
                {"warmup_gradients", in_warmup.gradients},
                {"seconds", seconds}, // of the CPU, for warm-up and sampling
                {"reasons", verdict.reasons}};
    } catch (const jf::error& failure) {
        return {{"converged", false},
                {"right", false},
                {"reasons", std::vector<std::string>{failure.what()}}};
    }
}

std::vector<std::string> one_or_all(const std::string& given, std::span<const char* const> all) {
    return given == "all" ? std::vector<std::string>(all.begin(), all.end()) : std::vector{given};
}

} // namespace

int main(int argc, char** argv) try {
    flag_list flags;
    bool understood = argc >= 3 && argc % 2 == 1;
    for (int i = 3; understood && i < argc; i += 2) {
        understood = flags.values.contains(argv[i]);
        flags.values[argv[i]] = argv[i + 1];
    }
    if (!understood) {
        std::cerr << usage;
        return 2;
    }
    for (const std::string& name : one_or_all(argv[1], posteriors::names)) {
        const posteriors::model posterior = posteriors::load(flags.values["--data"], name);
        for (const std::string& move :
             one_or_all(argv[2], std::array{"hamiltonian", "de", "stretch"})) {
            for (jf::Index i = 0; i < flags.count("--seeds"); ++i) {
                const jf::Index seed = flags.count("--seed") + i;
                nlohmann::ordered_json line{{"posterior", name}, {"move", move}, {"seed", seed}};
                line.update(run(posterior, move, flags, seed));
                std::cout << line << '\n' << std::flush;
            }
        }
    }
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 2;
}
