// Sampling a log density that is written in Python: in one call, or some steps at a time.

#include "array_chain.hpp"
#include "parts.hpp"
#include "python_density.hpp"
#include "sample_options.hpp"

#include <jeffreys/run/sample_density.hpp>
#include <jeffreys/run/stepped_run.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/moves/snooker_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/moves/walk_move.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <span>

namespace engine {
namespace {

void sample_density(const shared_session& calls, const py::object& function,
                    const py::object& with_gradient, const py::object& prior,
                    const py::dict& given) {
    const jf::sample_options options = sample_options_of(keywords(given), *calls);
    const python_density plain{calls, hold(function)};
    const jf::any_target target =
        target_of(calls,
                  with_gradient.is_none()
                      ? jf::any_density(plain)
                      : jf::any_density(density_with_gradient{plain, hold(with_gradient)}),
                  prior);
    unlocked([&] { jf::sample_density(target, options); });
}

jf::any_move move_of(const keywords& words) {
    const auto name = words.get<std::string>("name");
    if (name == "de") {
        jf::de_move move;
        words.read("gamma", move.gamma);
        words.read("jitter", move.jitter);
        return move;
    }
    if (name == "snooker") {
        jf::snooker_move move;
        words.read("gamma", move.gamma);
        return move;
    }
    if (name == "walk") {
        return jf::walk_move{.subset = words.get<jf::Index>("subset")};
    }
    jf::stretch_move move;
    words.read("scale", move.scale);
    return move;
}

/// The first move, or else a mixture of the others.
jf::any_move mixture_of(std::span<const py::dict> moves) {
    const auto weight = [](const py::dict& move) { return keywords(move).get<double>("weight"); };
    if (moves.size() <= 1) {
        return move_of(keywords(moves.empty() ? py::dict() : moves[0]));
    }
    double others = 0;
    for (const py::dict& move : moves.subspan(1)) {
        others += weight(move);
    }
    return jf::mixture(jf::weighted(weight(moves[0]), move_of(keywords(moves[0]))),
                       jf::weighted(others, mixture_of(moves.subspan(1))));
}

jf::stepped_options stepped_options_of(const keywords& words, session& calls) {
    jf::stepped_options options;
    words.read("walkers", options.walkers);
    words.read("dimension", options.dimension);
    words.read("temperatures", options.temperatures);
    words.read("hottest", options.hottest);
    words.read("seed", options.seed);
    words.read("spare_seed", options.spare_seed);
    words.read("live_dangerously", options.allow_few_walkers);
    words.read("folder", options.folder);
    words.read("resume", options.files.resume);
    words.read("overwrite", options.files.overwrite);
    words.read("parameter_names", options.files.parameter_names);
    options.stop_on_signal = calls.heeds_signals;
    options.files.notices = calls.monitor().notices;
    return options;
}

/// Python must call it from one thread at a time.
class ensemble {
public:
    ensemble(const shared_session& calls, const py::object& function, const py::object& prior,
             jf::Index blob_size, const std::vector<py::dict>& moves, const py::dict& given)
        : calls_(calls),
          run_(target_of(calls,
                         blob_size > 0 ? jf::any_density(
                                             density_with_blobs{{calls, hold(function)}, blob_size})
                                       : jf::any_density(python_density{calls, hold(function)}),
                         prior),
               mixture_of(moves), stepped_options_of(keywords(given), *calls)),
          kept_(run_.state().kept_steps() + keywords(given).get<jf::Index>("kept")) {}

    /// The rows of the chain that are filled.
    jf::Index kept() const { return kept_; }

    void place(const array& points) {
        const auto rows = rows_of(points);
        unlocked([&] { run_.place(rows); });
    }

    /// Fills the next rows of the arrays, which are shaped as `read_chain` gives them. A fifth
    /// has the replica at each walker, counted from `first_replica`.
    void advance(jf::Index count, jf::Index thin, std::array<array, 5> chain,
                 double first_replica) {
        const std::array widths = row_widths();
        std::array<double*, 5> rows{};
        for (std::size_t k = 0; k < chain.size(); ++k) {
            if (widths[k] > 0 && chain[k].size() / widths[k] - kept_ < count) {
                throw py::value_error("the chain has no room for these steps");
            }
            rows[k] = chain[k].mutable_data() + kept_ * widths[k];
        }
        const auto progress = calls_->monitor().progress;
        const jf::Index first = kept_;
        const auto keep = [&](const jf::sampler_state& now) {
            const jf::walker_set& set = now.walkers;
            rows[0] = std::copy_n(set.points.data(), widths[0], rows[0]);
            for (jf::Index walker = 0; walker < widths[1]; ++walker) {
                *rows[1]++ = set.log_density(walker, 1);
            }
            rows[2] = std::copy_n(set.tempered.values.data(), widths[2], rows[2]);
            rows[3] = std::copy_n(set.tempered.blobs.data(), widths[3], rows[3]);
            for (jf::Index walker = 0; walker < widths[4]; ++walker) {
                *rows[4]++ = first_replica + now.replicas[walker];
            }
            ++kept_;
            if (count > 1) { // or else Python shows its own count
                progress("sampling", kept_ - first, count);
            }
        };
        unlocked([&] { run_.advance(count, thin, keep); });
    }

    void skip(jf::Index steps) {
        unlocked([&] { run_.skip(steps); });
    }

    void forget() {
        unlocked([&] { run_.forget(); });
        kept_ = 0;
    }

    void save(bool judged) {
        unlocked([&] { run_.save(judged); });
    }

    /// The points and log probabilities of the coldest rung, and the blobs of all.
    py::tuple walkers() const {
        const jf::walker_set& set = run_.state().walkers;
        const jf::Index count = run_.state().walkers_per_rung();
        return py::make_tuple(
            copy_of(set.points.topRows(count)),
            take(jf::vector(set.reference.values.head(count) + set.tempered.values.head(count))),
            copy_of(set.tempered.blobs));
    }

    /// The betas, the acceptance of each rung's walkers, and the rates of swaps.
    py::tuple rates() const {
        const jf::sampler_state& now = run_.state();
        return py::make_tuple(take(now.betas), take(now.acceptance()), take(now.swap_rates()));
    }

    py::dict judge(const array& points, const array& log_prob, const array& log_likelihood,
                   const py::dict& given) const {
        const keywords words(given);
        array_chain chain{array_samples(points), rows_of(log_prob), rows_of(log_likelihood),
                          run_.state()};
        if (const jf::matrix replicas = words.rows("replicas"); replicas.size() > 0) {
            chain.recount_visits(replicas);
        }
        const auto names = words.get<std::vector<std::string>>("parameter_names");
        const auto criteria = words.criteria();
        const jf::verdict found = unlocked([&] { return jf::diagnose(chain, names, criteria); });
        using namespace py::literals;
        return py::dict("converged"_a = found.converged, "reasons"_a = found.reasons,
                        "notes"_a = found.notes, "min_ess"_a = found.min_ess,
                        "max_rhat"_a = found.max_rhat, "text"_a = to_string(found));
    }

private:
    std::array<jf::Index, 5> row_widths() const {
        const jf::sampler_state& now = run_.state();
        const jf::Index count = now.walkers_per_rung();
        return {count * now.dimension(), count, now.walkers.size(),
                count * now.walkers.tempered.blobs.cols(), now.rungs() > 1 ? count : 0};
    }

    shared_session calls_;
    jf::stepped_run run_;
    jf::Index kept_;
};

} // namespace

void add_densities(py::module_& core) {
    core.def("sample_density", sample_density);
    py::class_<ensemble>(core, "Ensemble", py::module_local())
        .def(py::init<const shared_session&, const py::object&, const py::object&, jf::Index,
                      const std::vector<py::dict>&, const py::dict&>())
        .def("kept", &ensemble::kept)
        .def("place", &ensemble::place)
        .def("advance", &ensemble::advance)
        .def("skip", &ensemble::skip)
        .def("forget", &ensemble::forget)
        .def("save", &ensemble::save)
        .def("walkers", &ensemble::walkers)
        .def("rates", &ensemble::rates)
        .def("judge", &ensemble::judge);
}

} // namespace engine
