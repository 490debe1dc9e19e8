#include <jeffreys/core/box.hpp>
#include <jeffreys/sampling/any_target.hpp>
#include <jeffreys/sampling/moves/any_move.hpp>

#include "support/samplers.hpp"

namespace {

/// A standard normal whose blob comes point by point, and whose gradient only in batches.
struct blob_with_batch_gradient {
    jf::with_blob<1> operator()(const jf::vector& x) const {
        return {-x.squaredNorm() / 2, {x.sum()}};
    }

    static void values_and_gradients(const jf::matrix_view& points, jf::vector_ref values,
                                     jf::matrix_ref gradients) {
        values = -points.rowwise().squaredNorm() / 2;
        gradients = -points;
    }
};

jf::chain erased_run(const jf::any_target& target, const jf::any_move& move,
                     const jf::matrix& start) {
    return jf::sampler(target, move, jf::ladder{1, 0.5}, {.seed = 1})
        .run(start, {.warmup = 30, .steps = 30});
}

} // namespace

TEST_CASE("erased targets and moves give the chain of the typed ones, reflections included") {
    const jf::box region(3, -1, 1);
    const jf::posterior target(region, jf::with_gradient(testing::normal()));
    const jf::matrix start = jf::draw_start(region, 8, 1);
    const auto typed_run = [&](const auto& move) {
        return jf::sampler(target, move, jf::ladder{1, 0.5}, {.seed = 1})
            .run(start, {.warmup = 30, .steps = 30});
    };
    const jf::chain reflected = typed_run(jf::hamiltonian_move{});
    CHECK(erased_run(target, jf::hamiltonian_move{}, start).points() == reflected.points());
    CHECK(erased_run(target, jf::de_move{}, start).points() == typed_run(jf::de_move{}).points());
    CHECK(erased_run(target, jf::de_move{}, start).points() != reflected.points());
    CHECK(jf::any_move(jf::de_move{.gamma = 1}).description() ==
          jf::de_move{.gamma = 1}.description());
}

TEST_CASE("what erasure hides from the compiler is refused at the start") {
    const jf::any_target plain = [](const jf::vector& x) { return -x.squaredNorm(); };
    const jf::matrix start = testing::normals(8, 3);
    CHECK_REFUSED(erased_run(plain, jf::hamiltonian_move{}, start), "needs a gradient");
    CHECK_REFUSED(
        erased_run(jf::posterior(jf::box(2, -9, 9), plain.tempered()), jf::de_move{}, start),
        "the density has dimension 2");
    jf::vector values(8);
    jf::matrix gradients = start;
    CHECK_REFUSED(jf::any_density(plain.tempered()).values_and_gradients(start, values, gradients),
                  "the density has none");
}

TEST_CASE("a density with a blob and a batch gradient gives the Hamiltonian move both") {
    const jf::chain found =
        erased_run(blob_with_batch_gradient{}, jf::hamiltonian_move{}, testing::normals(8, 3));
    CHECK(found.state.walkers.tempered.gradients == -found.state.walkers.points);
    CHECK(found.blobs().isApprox(found.points().rowwise().sum()));
    CHECK(found.state.acceptance().mean() > 0.5);
}

TEST_CASE("a target's terms may refer to the target") {
    struct shifted_normal {
        static jf::box reference() { return {3, -9, 9}; }
        auto tempered() const {
            return [this](const jf::vector& x) { return -(x - centre).squaredNorm() / 2; };
        }
        jf::vector centre = jf::vector::Ones(3);
    };
    const jf::matrix start = testing::normals(8, 3);
    const jf::vector expected = -(start.array() - 1).square().rowwise().sum() / 2;
    auto typed = jf::sampler(shifted_normal{}, jf::stretch_move{});
    auto erased = jf::sampler(jf::any_target(shifted_normal{}), jf::stretch_move{});
    CHECK(typed.begin(start, {.steps = 1}).walkers.tempered.values.isApprox(expected));
    CHECK(erased.begin(start, {.steps = 1}).walkers.tempered.values.isApprox(expected));
}
