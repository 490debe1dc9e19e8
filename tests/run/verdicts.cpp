#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/run/sample_manifold.hpp>
#include <jeffreys/run/summarise_folder.hpp>

#include "support/funnels.hpp"
#include "support/reasons.hpp"
#include "support/samplers.hpp"

#include <cmath>
#include <cstdint>
#include <vector>

namespace {

/// An output of height * tanh((direction . x - centre) / width).
struct step {
    double centre;
    double width;
    double height;
};

/// On the cube (-1, 1)^3. The volume changes only along x0, or along x0 + x1 if `oblique`.
struct stepped_decoder {
    std::vector<step> steps;
    bool oblique = false;

    jf::network<float> network() const {
        const jf::Index count = std::ssize(steps) + 2;
        jf::matrix first = jf::matrix::Zero(count, 3);
        jf::vector bias = jf::vector::Zero(count);
        jf::vector heights = jf::vector::Constant(count, 100);
        first(0, 1) = first(1, 2) = 0.01;
        for (jf::Index i = 2; const step& one : steps) {
            first.row(i).head(oblique ? 2 : 1).setConstant(1 / one.width);
            bias[i] = -one.centre / one.width;
            heights[i++] = one.height;
        }
        return jf::network<double>({{first, bias, jf::parse_activation("tanh")},
                                    {heights.asDiagonal(), jf::vector::Zero(count),
                                     jf::parse_activation("linear")}})
            .cast<float>();
    }

    /// By quadrature: the mean log volume, and the share of the volume where x0 > 0.
    std::pair<double, double> truth() const {
        const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(200'001, -1, 1);
        Eigen::ArrayXd volume = Eigen::ArrayXd::Constant(x.size(), 1e-300);
        for (const step& one : steps) {
            const Eigen::ArrayXd far = ((x - one.centre) / one.width).abs().min(100);
            volume += (one.height / one.width / far.cosh().square()).square();
        }
        volume = volume.sqrt();
        return {(volume * volume.log()).sum() / volume.sum(),
                (x > 0).select(volume, 0).sum() / volume.sum()};
    }

    jf::manifold_run run(const jf::matrix& codes, std::uint64_t seed, const char* move,
                         const jf::matrix& start = {}) const {
        return jf::sample_manifold(jf::model{network(), {}, codes},
                                   {.region = jf::box(3, -1, 1),
                                    .start = start,
                                    .move = move,
                                    .seed = seed,
                                    .threads = 1,
                                    .monitor = {.notices = nullptr}});
    }

    void check_right_or_flagged(const jf::manifold_run& found) const {
        INFO(to_string(found.summary.verdict));
        if (found.summary.verdict.converged) {
            const jf::matrix x0 =
                jf::detail::series_of(found.chain.points(), 0, found.chain.walkers());
            CHECK_AGREES(found.summary.mean_log_volume, truth().first);
            CHECK_AGREES(jf::mean_estimate((x0.array() > 0).cast<double>()), truth().second);
        }
    }
};

/// Points whose x0, or x0 + x1, is within a hundredth of a centre.
jf::matrix points_near(double centre, bool oblique = false) {
    jf::matrix points = jf::draw_start(jf::box(3, -0.5, 0.5), 24, 1);
    points.col(0) =
        centre + 0.02 * points.col(0).array() - (oblique ? 1 : 0) * points.col(1).array();
    return points;
}

} // namespace

TEST_CASE("a steep, narrow step that holds most of the volume is found or flagged" *
          doctest::test_suite("slow")) {
    const stepped_decoder cliff{{{0, 100, 100}, {0.3, 0.001, 5}}};
    for (std::uint64_t seed = 1; seed <= 2; ++seed) {
        cliff.check_right_or_flagged(cliff.run({}, seed, "auto"));
    }
    const jf::manifold_run blind = cliff.run({}, 1, "auto", points_near(-0.5));
    CHECK_REASON(blind.summary.verdict, "missed volume");

    const stepped_decoder slope{{{0, 100, 100}, {0.3, 0.2, 5}}};
    const jf::manifold_run sound = slope.run({}, 1, "auto");
    CHECK(sound.summary.verdict.converged);
    slope.check_right_or_flagged(sound);
    CHECK_DIFFERS(sound.summary.mean_log_volume, cliff.truth().first);
}

TEST_CASE("a patch of volume where no code lies is found or flagged" *
          doctest::test_suite("slow")) {
    // The patches are equally dense, so log volumes alone cannot tell them apart.
    stepped_decoder patches{{{-0.6, 0.01, 1}, {0.6, 0.03, 3}}};
    for (const char* move : {"auto", "de"}) {
        const jf::manifold_run found = patches.run(points_near(-0.6), 1, move);
        CHECK(found.chain.points().col(0).maxCoeff() > 0.5);
        patches.check_right_or_flagged(found);
    }
    CHECK_REASON(patches.run({}, 1, "de", points_near(-0.6)).summary.verdict, "missed volume");

    // Nor can any one coordinate tell these.
    patches = {{{-0.1, 0.005, 1}, {0.1, 0.005, 1}}, true};
    CHECK_REASON(patches.run({}, 1, "de", points_near(-0.1, true)).summary.verdict,
                 "where the distance");
}

TEST_CASE("a folder keeps the criteria and the places of divergences, and gives its table") {
    const testing::temporary_folder top;
    auto sampler = testing::make_sampler({.likelihood = testing::centred_schools,
                                          .move = "hamiltonian",
                                          .hamiltonian = {.target_acceptance = 0.3}});
    const jf::matrix start = testing::normals(8, 10);
    const jf::run_plan plan{.warmup = 100, .steps = 200};
    const std::vector<std::string> names{"mu", "log tau", "a", "b", "c", "d", "e", "f", "g", "h"};
    const jf::convergence_criteria criteria{.max_rhat = 1.02, .min_ess = 5000};
    const jf::run_summary ended =
        jf::run_to_folder(top / "run", sampler, start, plan,
                          {.parameter_names = names, .notices = nullptr, .criteria = criteria});
    CHECK(ended.contents["criteria"]["min_ess"] == 5000);

    const jf::chain kept = sampler.run(start, plan);
    CHECK(jf::stored_chain(top / "run").state.divergent_starts == kept.state.divergent_starts);
    const jf::chain_summary stored = jf::summarise_folder(top / "run");
    const jf::chain_summary in_memory = jf::summarise(kept, names, criteria);
    CHECK(to_csv(stored) == to_csv(in_memory));
    CHECK(stored.verdict.reasons == in_memory.verdict.reasons);
    CHECK_REFUSED(jf::summarise_folder(top / "none"), "not a run folder");
}
