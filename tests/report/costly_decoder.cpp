#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/model/parameters.hpp>
#include <jeffreys/report/manifold_folder.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/run/sample_manifold.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>

#include "support/testing.hpp"

#include <atomic>
#include <cmath>
#include <filesystem>
#include <utility>

namespace costly_tests {
namespace {

/// Three exponentials, which fold unless their amounts differ much. It counts its solves.
struct counted_model {
    std::atomic<jf::Index>* solves;
    bool is_costly;
    double spread = 1;
    double offset = 0;

    static jf::Index input_size() { return 3; }
    static jf::Index output_size() { return 8; }
    bool costly() const { return is_costly; }
    static double jacobian_accuracy() { return 1e-12; }
    jf::vector output(const jf::vector_view& x) const { return linearize(x).output; }

    jf::linearization linearize(const jf::vector_view& x) const {
        ++*solves;
        jf::linearization at{jf::vector::Constant(8, offset), jf::matrix(8, 3)};
        for (jf::Index j = 0; j < 3; ++j) {
            for (jf::Index i = 0; i < 8; ++i) {
                const double lost = std::ldexp(std::exp(x[j]), static_cast<int>(i) - 4);
                const double left = std::pow(spread, j) * std::exp(-lost);
                at.output[i] += left;
                at.jacobian(i, j) = -lost * left;
            }
        }
        return at;
    }

    jf::vector second_derivative(const jf::vector_view& x, const jf::vector_view& v) const {
        --*solves;
        return (linearize(x + 1e-5 * v).jacobian - linearize(x - 1e-5 * v).jacobian)
                   .lazyProduct(v) /
               2e-5;
    }
};

jf::sample_options options_for(const std::filesystem::path& folder, jf::Index steps) {
    return {.folder = folder,
            .region = jf::box(3, -2, 2),
            .walkers = 16,
            .warmup = 200,
            .steps = steps,
            .seed = 1,
            .threads = 2,
            .monitor = {.notices = nullptr}};
}

} // namespace

TEST_CASE("a costly decoder's widths, verdict and report take under a tenth of its solves" *
          doctest::test_suite("slow")) {
    for (const auto& [costly, spread] : {std::pair(true, 1.0), {true, 5.0}, {false, 5.0}}) {
        CAPTURE(spread);
        std::atomic<jf::Index> solves = 0;
        const auto decoder = jf::weighted_decoder(
            jf::name_parameters(counted_model{&solves, costly, spread}, {"a", "b", "c"}),
            jf::vector::Constant(8, 0.1));
        const testing::temporary_folder top;
        jf::sample_options options = options_for(top / "run", costly ? 8000 : 300);
        jf::Index sampling = 0;
        options.observer = [&](const jf::sampler_state& /*state*/) {
            sampling = solves;
            return false;
        };
        const auto run = jf::sample_manifold(decoder, options);
        jf::prepare_report(top / "run", {.decoder = decoder, .monitor = {.notices = nullptr}});
        CHECK((10 * (solves - sampling) < sampling) == costly); // the last is the control
        CHECK(run.summary.widths ==
              jf::principal_widths(decoder, run.chain).widths); // of every sample, solved anew
    }
}

TEST_CASE("a sampler of one's own spares a costly decoder too" * doctest::test_suite("slow")) {
    std::atomic<jf::Index> solves = 0;
    const jf::any_decoder decoder = counted_model{&solves, true, 5};
    const jf::any_region region = jf::box(3, -2, 2);
    auto sampler = jf::sampler(jf::jeffreys_density(decoder, region), jf::de_move{}, {.seed = 1});
    const testing::temporary_folder top;
    jf::manifold_to_folder(top / "run", sampler, jf::draw_start(region, 16, 1),
                           {.warmup = 200, .steps = 8000}, {.folder = {.notices = nullptr}});
    const jf::Index sampling = jf::stored_chain(top / "run").state.evaluations;
    CHECK(10 * (solves - sampling) < sampling);
}

TEST_CASE("kept outputs outlast a resume, follow swaps, and serve no other decoder" *
          doctest::test_suite("slow")) {
    std::atomic<jf::Index> solves = 0;
    const counted_model decoder{&solves, true};
    const testing::temporary_folder top;
    jf::sample_options options = options_for(top / "run", 100);
    options.temperatures = 2;
    options.thin = 2;
    options.rank = 2;
    jf::sample_manifold(decoder, options);
    options.resume = true;
    options.steps = 200;
    const auto run = jf::sample_manifold(decoder, options);
    const jf::vector widths = jf::principal_widths(decoder, run.chain, {.count = 2}).widths;
    CHECK(run.summary.widths == widths);

    const auto measuring = [&](const counted_model& model) { // the run has all its steps
        solves = 0;
        const auto again = jf::sample_manifold(model, options);
        CHECK(again.widths->mean[0] == doctest::Approx(run.widths->mean[0] + model.offset));
        return solves.load();
    };
    const jf::Index distinct = jf::read_npy(top / "run/sampled_outputs.npy").values.rows();
    const jf::Index with_file = measuring(decoder);
    std::filesystem::remove(top / "run/sampled_outputs.npy");
    options.threads = 1;
    CHECK(measuring(decoder) - with_file == distinct - 1); // one solve checks the file
    CHECK(distinct > 400);
    measuring({&solves, true, 1, 0.5}); // the same volumes, but other outputs
}

} // namespace costly_tests
