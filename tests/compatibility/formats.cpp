// The library opens what the release stored. Only the release's paths and public names are used.

#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/stored_chain.hpp>
#include <jeffreys/io/training_checkpoint.hpp>
#include <jeffreys/io/widths_file.hpp>

#include "support/testing.hpp"

#include <filesystem>
#include <map>
#include <string>

namespace released {
namespace {

std::filesystem::path stored(const char* name) {
    return std::filesystem::path(JEFFREYS_SOURCE_DIR) / "tests/compatibility/stored" / name;
}

/// `expected` is the sum of each number times its place, counted from 1 along the rows.
bool holds(const jf::matrix& values, jf::Index rows, jf::Index columns, double expected) {
    double sum = 0;
    for (jf::Index i = 0; i < values.size(); ++i) {
        sum += static_cast<double>(i + 1) * values.data()[i];
    }
    return values.rows() == rows && values.cols() == columns &&
           sum == doctest::Approx(expected).epsilon(1e-11);
}

bool holds(const jf::dense_layer<float>& layer, jf::Index outputs, jf::Index inputs, double weight,
           double bias) {
    return holds(layer.weight.cast<double>(), outputs, inputs, weight) &&
           holds(layer.bias.cast<double>(), outputs, 1, bias) &&
           layer.function.type == jf::activation::kind::sigmoid;
}

TEST_CASE("the release's model file opens whole") {
    for (const char* name : {"trained.safetensors", "finished/model.safetensors"}) {
        CAPTURE(name);
        const jf::model model = jf::load_model(stored(name));
        const auto& decoder = model.decoder.layers();
        const auto encoder = model.encoder.value_or(model.decoder).layers();
        REQUIRE(decoder.size() == 2);
        REQUIRE(encoder.size() == 2);
        CHECK(holds(decoder[0], 5, 3, -96.29238200188, 4.823370337486));
        CHECK(holds(decoder[1], 9, 5, 12.24715216458, -6.689495818689));
        CHECK(holds(encoder[0], 5, 9, -262.6241211742, 4.692402601242));
        CHECK(holds(encoder[1], 3, 5, -16.19911541045, -0.207220765762));
        const jf::box bounds = model.bounds.value_or(jf::unbounded(3));
        CHECK(holds(bounds.lower(), 3, 1, 0));
        CHECK(holds(bounds.upper(), 3, 1, 6));
        CHECK(model.label == 1);
        CHECK(model.warnings.empty());
    }
    CHECK(holds(jf::load_model(stored("trained.safetensors")).codes, 20, 3, 852.4743095972));
}

TEST_CASE("the release's checkpoint opens whole") {
    const jf::checkpoint saved = jf::load_checkpoint(stored("finished/checkpoint.safetensors"));
    const jf::sampler_state& state = saved.state;
    CHECK(state.plan.warmup == 150);
    CHECK(state.plan.steps == 40);
    CHECK(state.plan.thin == 2);
    CHECK(state.step == 190);
    CHECK(state.evaluations == 6440);
    CHECK(state.failures == 0);
    CHECK(state.round_trips == 158);
    CHECK(state.divergences == 0);
    CHECK(holds(state.walkers.points, 24, 3, 1294.268436071));
    CHECK(holds(state.walkers.reference.values, 24, 1, 0));
    CHECK(holds(state.walkers.reference.gradients, 24, 3, 0));
    CHECK(holds(state.walkers.tempered.values, 24, 1, 38.65612965743));
    CHECK(holds(state.walkers.tempered.gradients, 24, 3, -3584.9828272));
    CHECK(holds(state.walkers.tempered.blobs, 24, 0, 0));
    CHECK(holds(state.betas, 3, 1, 1.446925282244));
    CHECK(holds(state.tuning, 3, 38, 53995.60859679));
    CHECK(holds(state.accepted, 24, 1, 10547));
    CHECK(holds(state.swapped, 2, 1, 760));
    CHECK(holds(state.journey, 24, 1, 491));
    CHECK(holds(state.replicas, 24, 1, 2868));
    CHECK(holds(state.visits, 24, 7, 32812.58052016));
    CHECK(saved.seconds == doctest::Approx(0.073004417));
    const std::map<std::string, std::string> settings{
        {"betas", "1 0.223462641 0"},
        {"dimension", "3"},
        {"ladder", "fixed"},
        {"move", "hamiltonian(target_acceptance 0.55, max_leaps 256, dense_metric_up_to 64)"},
        {"periods", "none"},
        {"region", "the box [0, 1]^3"},
        {"region in full", R"({"kind":"box","lower":[0.0,0.0,0.0],"upper":[1.0,1.0,1.0]})"},
        {"seed", "7"},
        {"start", "24 points of norm 4.36359, the first at (0.564171, 0.442255, 0.70059)"},
        {"temperatures", "3"},
        {"the model", "3-5 sigmoid-9 sigmoid, with weights of CRC a561fcd4"},
        {"thin", "2"},
        {"walkers", "8"},
        {"warmup", "150"}};
    CHECK((saved.settings == settings));
}

TEST_CASE("the release's chain opens whole") {
    const jf::stored_chain chain(stored("finished"));
    REQUIRE(chain.steps() == 20);
    CHECK(chain.walkers() == 8);
    CHECK(holds(chain.betas(), 3, 1, 1.446925282244));
    CHECK(holds(chain.read_steps(0, 20), 160, 3, 50748.00688409));
    CHECK(holds(chain.read_log_prob(0, 20), 20, 8, 12326.0636924));
    CHECK(holds(chain.read_log_likelihood(0, 20), 20, 24, 47764.33396105));
}

TEST_CASE("the release's widths file opens whole") {
    const jf::manifold_widths found = jf::read_widths(stored("finished"));
    CHECK(holds(found.mean, 9, 1, 21.72072817681));
    CHECK(holds(found.axes, 3, 9, 6.246651581462));
    CHECK(holds(found.widths, 3, 1, 1.944273649871));
    CHECK(holds(found.width_errors, 3, 1, 0.09187018233779));
    CHECK(holds(found.ranges, 3, 1, 8.136405498266));
    const jf::estimate ratio = found.ratio.value_or(jf::estimate{});
    CHECK(ratio.value == 1.2280608897277197);
    CHECK(ratio.error == 0.04605453914912599);
    CHECK(found.radius == 0.6120132467545022);
}

TEST_CASE("the release's training checkpoint opens whole") {
    const jf::training_state state = jf::load_training(stored("unfinished.safetensors.checkpoint"));
    CHECK(state.stage == 2);
    CHECK(state.epoch == 19);
    const auto numbers = jf::vector_of<float>::Map(state.numbers.data(), std::ssize(state.numbers));
    CHECK(holds(numbers.cast<double>(), 508, 1, -6741.529924369));
    const std::map<std::string, std::string> settings{
        {"activations", "sigmoid,sigmoid,sigmoid"},
        {"data", "20 examples of 9 values, with hash 41c02840260a116a"},
        {"dropout", "0"},
        {"fine-tuning",
         "40 epochs of adam at rate 0.003, batch size 64, corruption 0, L1 0 and L2 0"},
        {"layer model", "denoising"},
        {"pretraining",
         "3 epochs of adam at rate 0.01, batch size 64, corruption 0.25, L1 0 and L2 0"},
        {"seed", "1"},
        {"sizes", "5,3"},
        {"whitening", "none"}};
    CHECK((state.settings == settings));
}

} // namespace
} // namespace released
