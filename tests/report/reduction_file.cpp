#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/parameters.hpp>
#include <jeffreys/report/reduction_file.hpp>
#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/run/sample_manifold.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <fstream>
#include <numbers>
#include <sstream>

namespace {

jf::any_decoder named_brick(const jf::vector& sides) {
    return jf::name_parameters(testing::linear_map{sides.asDiagonal()}, {"a", "b", "c"});
}

jf::sample_options brick_run(const std::filesystem::path& folder) {
    return {.folder = folder,
            .region = jf::box(3, 0, 1),
            .walkers = 8,
            .temperatures = 2,
            .volume = true,
            .warmup = 20,
            .steps = 80,
            .seed = 1,
            .monitor = {.notices = nullptr}};
}

nlohmann::json json_in(const std::filesystem::path& path) {
    return nlohmann::json::parse(std::ifstream(path));
}

} // namespace

TEST_CASE("a manifold's run has its decoder's names, its resolution and its count of models") {
    const testing::temporary_folder folder;
    const auto run =
        jf::sample_manifold(named_brick(jf::vector{{200, 30, 0.5}}), brick_run(folder / "run"));
    CHECK(run.summary.parameter_names == std::vector<std::string>{"a", "b", "c"});
    CHECK(run.summary.warnings.empty());
    const auto stored = json_in(folder / "run/summary.json");
    CHECK(stored["resolution"]["statement"] == "The data resolve 2 of 3 directions.");
    CHECK(stored["resolution"]["warning"] != "");
    CHECK(stored["distinguishable_models"]["log_count"].get<double>() ==
          doctest::Approx(std::log(3000 / std::pow(2 * std::numbers::pi, 1.5))));
    CHECK(stored["distinguishable_models"]["warning"] != "");

    jf::sample_options other = brick_run({});
    other.exponent = 0.5;
    const auto powered = jf::sample_manifold(named_brick(jf::vector::Ones(3)), other).summary;
    CHECK((!powered.resolution && !powered.models));
}

TEST_CASE("a posterior's folder warns of what the data do not resolve") {
    const testing::temporary_folder folder;
    const jf::any_decoder map = named_brick(jf::vector{{20, 0.1, 0.1}});
    const jf::box cube(3, 0, 1);
    const auto likelihood = [&](const jf::vector& x) {
        return -map.output(x - jf::vector::Constant(3, 0.5)).squaredNorm() / 2;
    };
    auto sampler = jf::sampler(jf::posterior(jf::jeffreys_density(map, cube), likelihood),
                               jf::stretch_move{}, {.seed = 1});
    std::ostringstream said;
    jf::run_to_folder(folder / "run", sampler, jf::draw_start(cube, 8, 1),
                      {.warmup = 50, .steps = 150}, {.notices = &said});
    CHECK(said.str().c_str() == doctest::Contains("warning: The data resolve 1 of 3"));
    const auto stored = json_in(folder / "run/summary.json");
    CHECK(stored["warnings"].at(0) == stored["resolution"]["warning"]);
    CHECK(stored["parameter_names"][2] == "c");
}

TEST_CASE("a reduction's table outlasts a resume, and never replaces a file of the user's") {
    const testing::temporary_folder folder;
    const jf::any_decoder map = named_brick(jf::vector::Ones(3));
    jf::reduction_table table{{"a", "b", "c"}, jf::vector::Ones(3), 4.5, 9, {}, "It stopped.", {}};
    table.steps.push_back({"b = a", jf::limit_kind::tie, "b", 1, 2, 5, jf::vector::Ones(3)});
    CHECK_REFUSED(jf::write_reduction(folder / "run", table), "not a run folder");

    jf::sample_options options = brick_run(folder / "run");
    options.steps = 8;
    jf::sample_manifold(map, options);
    jf::write_reduction(folder / "run", table);
    options.steps = 12;
    options.resume = true;
    jf::sample_manifold(map, options);
    const auto path = folder / "run/reduction/steps.json";
    CHECK(json_in(path)["steps"][0]["kind"] == "tie");
    CHECK(json_in(path)["full_chi_squared"] == 4.5);

    std::ofstream(path) << "[1]";
    CHECK_REFUSED(jf::write_reduction(folder / "run", table), "steps.json");
    CHECK(json_in(path)[0] == 1);
}
