#include "io/onnx_mock.hpp"

namespace onnx_mock {
namespace {

std::string decoder_from(const std::string& code, jf::Index size = 2) {
    return dense(code, "wide", size, 9) + node("Tanh", {"wide"}, "bent") +
           dense("bent", "y", 9, 20) + output("y");
}

jf::graph plain_decoder() { return load(input("z", {1, 2}) + decoder_from("z")).decoder; }

std::string encoder(jf::Index batch = -1) {
    return input("x", {batch, 20}) + dense("x", "e", 20, 8) + node("Relu", {"e"}, "h") +
           dense("h", "mean", 8, 2);
}

std::string sampling(const std::string& noise = node("RandomNormalLike", {"mean"}, "noise")) {
    return dense("h", "log_sd", 8, 2) + node("Exp", {"log_sd"}, "sd") + noise +
           node("Mul", {"noise", "sd"}, "spread") + node("Add", {"mean", "spread"}, "z") +
           output("mean") + output("log_sd");
}

std::string suggested(const std::string& graph) {
    std::string ends;
    for (const jf::graph_options& cut : inspect(graph).suggestions) {
        ends += cut.input + " to " + cut.output;
    }
    return ends;
}

TEST_CASE("an ONNX graph is cut at any tensor, and only the nodes between matter") {
    const std::string graph = input("x", {1, 7}) + node("Odd\x1b", {"x"}, "z") + decoder_from("z") +
                              node("Bernoulli", {"y"}, "drawn") + output("drawn");
    CHECK(alike(load(graph, {"z", "y"}).decoder, plain_decoder()));
    CHECK(load(graph, {"wide", "bent"}).decoder.output_shape() == sizes{1, 9});
    CHECK_REFUSED(load(graph, {"x", "y"}),
                  "the Odd\\x1b node 'z_node' has an operator that is not");
    CHECK_REFUSED(load(graph, {"z", "drawn"}), "the Bernoulli node 'drawn_node' is random");
    CHECK_REFUSED(load(graph, {"z"}), "the outputs 'y' and 'drawn' all depend on the code");
    CHECK_REFUSED(load(graph, {"q"}),
                  "no tensor 'q' for --input; its inputs and outputs are 'x', 'y'");
    CHECK_REFUSED(load(graph, {"y", "wide"}), "does not depend on 'y'");

    const jf::graph_contents contents = inspect(graph);
    CHECK(contents.operators.at("MatMul") == 2);
    CHECK(contents.weights == 2 * 9 + 9 * 20);
    CHECK(contents.inputs.at(0).shape == "(1, 7)");
    CHECK(contents.opset == 17);
}

TEST_CASE("a second input must be fixed, and the message says how") {
    const std::string joined =
        node("Concat", {"z", "label"}, "both", with("axis", {1})) + decoder_from("both", 5);
    const std::string graph = input("label", {-1, 3}) + input("z", {-1, 2}) + joined;
    CHECK_REFUSED(load(graph), "--fix label=1,0,0");
    CHECK_REFUSED(load(graph, {.fixed = {{"label", jf::vector{{1, 0}}}}}), "takes 3 values");
    CHECK_REFUSED(load(graph, {.input = "z", .fixed = {{"z", jf::vector{{1, 0}}}}}),
                  "both the code and fixed");
    CHECK(inspect(graph).suggestions.at(0).fixed.at("label").size() == 3);
    const jf::graph_model third = load(graph, {.fixed = {{"label", jf::vector{{0, 0, 1}}}}});
    CHECK(third.options.input == "z");

    const std::string embedded = input("digit", {-1}, 7) + input("z", {-1, 2}) +
                                 floats("table", {2, 3}, jf::vector{{5, 5, 5, 0, 0, 1}}) +
                                 node("Gather", {"table", "digit"}, "label") + joined;
    const auto with_digit = [&](double digit) {
        return load(embedded, {.fixed = {{"digit", jf::vector{{digit}}}}});
    };
    CHECK_REFUSED(load(embedded), "--fix digit=0");
    CHECK(alike(with_digit(1).decoder, third.decoder));
    CHECK_REFUSED(with_digit(2), "entry 2 of 2");
    CHECK_REFUSED(with_digit(0.5), "whole numbers");
}

TEST_CASE("a whole autoencoder is refused with the cut at its code") {
    const std::string like_input =
        node("Shape", {"x"}, "form") + node("Reshape", {"y", "form"}, "image");
    for (const std::string& graph :
         {encoder() + node("Sigmoid", {"mean"}, "z") + decoder_from("z"),
          encoder() + sampling() + decoder_from("z"), encoder(6) + sampling() + decoder_from("z"),
          encoder() + sampling(node("RandomNormal", {}, "noise", with("shape", {1, 2}))) +
              decoder_from("z"),
          encoder() + sampling(input("noise", {-1, 2})) + decoder_from("z") + output("z"),
          encoder() + node("Unheard", {"mean"}, "z") + decoder_from("z")}) {
        CHECK(suggested(graph) == "z to y");
        CHECK_REFUSED(load(graph), "a code of 2 coordinates; start there with --input z");
        CHECK(alike(load(graph, {"z"}).decoder, plain_decoder()));
        CHECK(alike(load(graph + like_input, {"z", "image"}).decoder, plain_decoder()));
    }
    CHECK(load(encoder() + decoder_from("mean"), {"x"}).decoder.input_size() == 20);
    CHECK_REFUSED(load(encoder() + sampling() + decoder_from("z"), {"x", "y"}),
                  "RandomNormalLike node 'noise_node'");
    CHECK_REFUSED(load(encoder() + sampling() + decoder_from("z"), {"mean", "y"}),
                  "depends on 'x'");
    CHECK_REFUSED(load(encoder() + sampling() + input("label", {-1, 2}) +
                       node("Concat", {"z", "label"}, "both", with("axis", {1})) +
                       decoder_from("both", 4)),
                  "--input z --fix label=1,0");
}

TEST_CASE("no stump is suggested as a decoder") {
    CHECK(suggested(encoder() + output("mean")).empty());
    CHECK(suggested(encoder() + dense("mean", "classes", 2, 3) + output("classes")).empty());
    const std::string noisy = input("z", {1, 2}) + dense("z", "a", 2, 5) +
                              node("RandomNormalLike", {"a"}, "noise") +
                              node("Add", {"a", "noise"}, "b") + decoder_from("b", 5);
    CHECK(suggested(noisy).empty());
    CHECK(inspect(noisy).obstacles.at(0).c_str() ==
          doctest::Contains("hold 'noise' constant with --fix"));
    CHECK(load(noisy, {.fixed = {{"noise", jf::vector::Zero(5)}}}).decoder.input_size() == 2);

    const std::string bypassed = input("x", {1, 300}) + dense("x", "a", 300, 2) +
                                 dense("a", "b", 2, 300) + node("Add", {"x", "b"}, "y") +
                                 output("y");
    CHECK(suggested(bypassed).empty());
    CHECK_REFUSED(load(bypassed), "looks like no decoder");
    CHECK(suggested(input("z", {1, 4}) + dense("z", "thin", 4, 2) + decoder_from("thin")) ==
          "z to y");
}

TEST_CASE("a fixed batch gives one point's decoder, or is refused") {
    const auto batched = [](jf::Index batch, const std::string& last) {
        return load(input("z", {batch, 2}) + input("label", {batch, 1}) +
                        floats("ones", {batch, 1}, jf::vector::Ones(batch)) +
                        node("Concat", {"z", "label", "ones"}, "all", with("axis", {1})) +
                        decoder_from("all", 4) + integers("form", {batch, -1, 2, 2}) +
                        node("Reshape", {"y", "form"}, "image") +
                        integers("size", {batch, 5, 4, 4}) +
                        node("Resize", {"image", "", "", "size"}, "large") + last,
                    {.output = "end", .fixed = {{"label", jf::vector{{3}}}}})
            .decoder;
    };
    CHECK(alike(batched(64, node("Tanh", {"large"}, "end")),
                batched(1, node("Tanh", {"large"}, "end"))));
    CHECK_REFUSED(batched(64, node("Softmax", {"large"}, "end", with("axis", {0}))), "batch of 64");
    CHECK_REFUSED(batched(64, node("ReduceMean", {"large"}, "end", with("axes", {0}))),
                  "batch of 64");

    const jf::graph_model unbatched =
        load(input("z", {3, 2}) + integers("flat", {6}) + node("Reshape", {"z", "flat"}, "a") +
             decoder_from("a", 6));
    CHECK(unbatched.decoder.input_size() == 6);
    CHECK(unbatched.warnings.size() == 1);
    CHECK_REFUSED(load(input("z", {-1, 2, -1}) + node("Relu", {"z"}, "y") + output("y")),
                  "the shape of 'z' is (n, 2, n)");
}

TEST_CASE("a model that was exported in training mode is refused") {
    const std::string start =
        input("z", {1, 2}) + output("y") + floats("s", {2}, jf::vector::Ones(2));
    const names inputs{"z", "s", "s", "s", "s"};
    CHECK_REFUSED(load(start + node("BatchNormalization", inputs, "y", with("training_mode", {1}))),
                  "model.eval()");
    CHECK_REFUSED(load(start + node("BatchNormalization", inputs, "y", field(2, "mean")), {}, 9),
                  "model.eval()");
    CHECK_REFUSED(
        load(start + tensor("on", {}, 9, field(5, 1)) + node("Dropout", {"z", "", "on"}, "y")),
        "model.eval()");
}

} // namespace
} // namespace onnx_mock
