// The tool's jobs.

#include "parts.hpp"
#include "sample_options.hpp"

#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/run/density_job.hpp>
#include <jeffreys/run/geodesic_job.hpp>
#include <jeffreys/run/load_decoder.hpp>
#include <jeffreys/run/regression_job.hpp>
#include <jeffreys/run/sample_manifold.hpp>

namespace engine {
namespace {

jf::openmp_executor runner_of(const keywords& words, const jf::loaded_decoder* map = nullptr) {
    const auto threads = words.get<std::optional<jf::Index>>("threads");
    return jf::openmp_executor(threads.value_or(map != nullptr ? map->usual_threads() : 0));
}

std::function<void(const std::filesystem::path&)> drawing_by(const py::object& draw,
                                                             session& calls) {
    return [&calls, held = hold(draw)](const std::filesystem::path& into) {
        calls.call([&] { (*held)(into); }, false);
        if (calls.signal() != 0) {
            throw jf::interrupted();
        }
    };
}

void sample_manifold(session& calls, const jf::loaded_decoder& map, const py::dict& given) {
    const keywords words(given);
    jf::sample_options options = sample_options_of(words, calls);
    if (words.has("data")) {
        options.data = jf::example_set(words.rows("data"));
    }
    unlocked([&] { jf::sample_manifold(map, options); });
}

py::tuple log_volume(session& calls, const jf::loaded_decoder& map, const array& points,
                     const py::dict& given) {
    const keywords words(given);
    jf::density_job job;
    attend(job, calls);
    words.read_volume(job);
    const bool with_gradient = words.get<bool>("gradient");
    const auto runner = runner_of(words, &map);
    const auto rows = rows_of(points);
    jf::term_values found =
        unlocked([&] { return jf::density_at(map, rows, with_gradient, job, runner); });
    return py::make_tuple(take(std::move(found.values)), take(std::move(found.gradients)));
}

void geodesics(session& calls, const jf::loaded_decoder& map, const py::dict& given) {
    const keywords words(given);
    jf::geodesic_job job;
    attend(job, calls);
    words.read_volume(job);
    words.read("starts", job.from);
    words.read("ends", job.to);
    words.read("samples", job.samples);
    words.read("folder", job.folder);
    words.read("tolerance", job.tolerance);
    words.read("tries", job.starts);
    words.read("max_knots", job.max_knots);
    words.read("seed", job.seed);
    words.read("overwrite", job.overwrite);
    job.all_pairs = job.to.empty();
    const auto runner = runner_of(words, &map);
    unlocked([&] { jf::geodesics_to_folder(map, job, runner); });
}

bool report(session& calls, const jf::loaded_decoder* map, const py::object& draw,
            const py::dict& given) {
    const keywords words(given);
    jf::report_options options{.draw = drawing_by(draw, calls), .load = jf::load_decoder};
    attend(options, calls);
    if (map != nullptr) {
        options.decoder = *map;
    }
    words.read("slices", options.slices);
    words.read("geodesics", options.geodesics);
    words.read("compare", options.compare);
    words.read("parameters", options.parameters);
    words.read("plane", options.plane);
    words.read("curves", options.curves);
    words.read("effort", options.effort);
    const auto folder = words.get<std::filesystem::path>("folder");
    const auto runner = runner_of(words, map);
    return unlocked([&] { return jf::prepare_report(folder, options, runner); }) ==
           jf::stop_reason::steps;
}

bool regress(session& calls, const py::object& draw, const py::dict& given) {
    const keywords words(given);
    jf::regression_job job{.header = true, .overview = !draw.is_none()};
    attend(job, calls);
    if (job.overview) {
        job.draw = drawing_by(draw, calls);
    }
    words.read("train", job.train);
    words.read("test", job.test);
    words.read("folder", job.folder);
    words.read("targets", job.targets);
    words.read("hidden", job.hidden);
    words.read("activation", job.activation);
    words.read("depth", job.depth);
    words.read("ard", job.ard);
    words.read("noise", job.noise);
    words.read("degrees_of_freedom", job.degrees_of_freedom);
    words.read("optimise_above", job.optimise_above);
    words.read("walkers", job.options.walkers);
    words.read("warmup", job.options.warmup);
    words.read("steps", job.options.steps);
    words.read("max_steps", job.options.max_steps);
    words.read("seed", job.options.seed);
    words.read("resume", job.resume);
    words.read("overwrite", job.overwrite);
    job.options.criteria = words.criteria();
    const auto runner = runner_of(words);
    return unlocked([&] { return jf::regress_to_folder(job, runner); }).stopped_by ==
           jf::stop_reason::steps;
}

} // namespace

void add_jobs(py::module_& core) {
    core.def("sample_manifold", sample_manifold);
    core.def("log_volume", log_volume);
    core.def("geodesics", geodesics);
    core.def("report", report);
    core.def("regress", regress);
}

} // namespace engine
