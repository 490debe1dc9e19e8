// Each operator against ONNX's own cases, and its derivatives against differences.

#include <jeffreys/density/svd_log_volume.hpp>

#include "io/onnx_mock.hpp"
#include "support/evaluation.hpp"

#include <protozero/pbf_reader.hpp>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

namespace onnx_mock {
namespace {

using word_set = std::set<std::string>;

word_set words_of(const std::string& list) {
    std::istringstream words(list);
    return {std::istream_iterator<std::string>(words), {}};
}

/// Those that may depend on the code, and that the cases have.
constexpr const char* on_the_code =
    "Abs Add AveragePool BatchNormalization Cast CastLike Celu Clip Concat Conv ConvTranspose Cos "
    "Cosh CumSum DepthToSpace Div Dropout Einsum Elu Erf Exp Expand Flatten Gather GatherElements "
    "GatherND Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual HardSigmoid HardSwish "
    "Identity InstanceNormalization LayerNormalization LeakyRelu Less LessOrEqual Log "
    "LogSoftmax MatMul Max MaxPool Mean MeanVarianceNormalization Min Mul Neg PRelu Pad Pow "
    "Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
    "ReduceSum ReduceSumSquare Relu Reshape Resize ScatterND Selu Shape Shrink Sigmoid Sign Sin "
    "Sinh "
    "Size Slice Softmax Softplus Softsign SpaceToDepth Split Sqrt Squeeze Sub Sum Tan Tanh "
    "ThresholdedRelu Tile Transpose Unsqueeze Upsample Where";

constexpr const char* on_constants = "And ArgMax ArgMin Ceil Constant ConstantOfShape "
                                     "DequantizeLinear Equal EyeLike Floor If Mod Not "
                                     "OneHot Or Range ReduceProd Round Trilu Xor";

/// Parts of the names of cases that are left out.
bool is_left_out(const std::string& name) {
    static const word_set parts = words_of(
        // refused: see docs/onnx.md
        "STRING _opt _seq training_ with_argmax crop_and_resize batch_diagonal scatternd_add "
        "scatternd_multiply "
        // opset 6 broadcasts in another way
        "_multiparam operator_add "
        // they hold NaN
        "BFLOAT16 isnan operator_pow operator_sqrt "
        // too large to be quick
        "stride_padding_dilation operator_conv "
        // ONNX Runtime and PyTorch align the corners of whole pixels, and these cases do not
        "downsample_scales_cubic_align_corners downsample_scales_linear_align_corners");
    return std::ranges::any_of(
        parts, [&](const std::string& part) { return name.find(part) != name.npos; });
}

names fields_of(const std::string& message, std::uint32_t tag) {
    names found;
    for (protozero::pbf_reader reader(message); reader.next(tag);) {
        found.push_back(reader.get_bytes());
    }
    return found;
}

jf::Index type_of(const std::string& stored) {
    protozero::pbf_reader reader(stored);
    return reader.next(2) ? reader.get_int64() : 0;
}

/// A decoder of 3 coordinates. Its output is these tensors, their shapes, and the code, which gives
/// it full rank.
jf::graph showing(std::string graph, const names& tensors, const std::string& opsets) {
    names parts;
    for (const std::string& name : tensors) {
        graph += node("Cast", {name}, name + ".real", with("to", {1}));
        graph += node("Reshape", {name + ".real", "any"}, parts.emplace_back(name + ".flat"));
        graph += node("Shape", {name}, parts.emplace_back(name + ".shape"));
    }
    parts.emplace_back("code");
    graph += input("code", {3}) + integers("any", {-1}) +
             node("Concat", parts, "all", with("axis", {0})) + output("all");
    return jf::load_graph(folder().write(model(graph, 9) + opsets), {.input = "code"}).decoder;
}

void check_derivatives(const jf::graph& map) {
    constexpr double step = 1e-6;
    const jf::vector point{{0.011, -0.023, 0.017}};
    const jf::vector along{{0.6, 0.48, -0.64}};
    const jf::vector ahead = point + step * along;
    const jf::vector behind = point - step * along;
    const jf::matrix jacobian = map.linearize(point).jacobian;
    CHECK(((map.output(ahead) - map.output(behind)) / (2 * step) - jacobian * along).norm() <
          1e-5 * jacobian.norm());
    const auto found = testing::evaluate(map.volume_kernel(), point.transpose());
    CHECK(std::abs(found.values[0] - jf::svd_log_volume(map, point)) < 2e-3);
    const double slope =
        (jf::svd_log_volume(map, ahead) - jf::svd_log_volume(map, behind)) / (2 * step);
    CHECK(std::abs(found.gradients.row(0).dot(along) - slope) <
          1e-2 * (0.01 + found.gradients.norm()));
}

/// A folder with a model, its inputs and its right outputs.
class standard_case {
public:
    explicit standard_case(const std::filesystem::path& path) : data_(path / "test_data_set_0") {
        const std::string bytes = jf::detail::read_file(path / "model.onnx", 1 << 28);
        for (const std::string& opset : fields_of(bytes, 8)) {
            opsets_ += field(8, opset);
        }
        graph_ = fields_of(bytes, 7).at(0);
        for (const std::string& one : fields_of(graph_, 1)) {
            operators.insert(fields_of(one, 4).at(0));
            nodes_ += field(1, one);
        }
        for (const std::string& one : fields_of(graph_, 5)) {
            nodes_ += field(5, one);
        }
    }

    /// False if the case has no real input, or it must be constant.
    bool check(bool moving) const {
        std::string inputs;
        bool moved = false;
        for (const auto& [name, stored] : tensors(11, "input_")) {
            const bool moves = moving && !moved && (type_of(stored) == 1 || type_of(stored) == 11);
            inputs += moves ? moved_by_code(name, stored) : field(5, stored + field(8, name));
            moved = moved || moves;
        }
        if (moving != moved) {
            return false;
        }
        std::string truths;
        names outputs;
        for (const auto& [name, stored] : tensors(12, "output_")) {
            truths += field(5, stored + field(8, outputs.emplace_back(name)));
        }
        const std::string refusal = testing::error_of([&] {
            const jf::graph map = showing(inputs + nodes_, outputs, opsets_);
            const jf::vector found = map.output(jf::vector::Zero(3));
            const jf::vector truth = showing(truths, outputs, "").output(jf::vector::Zero(3));
            CHECK(found.size() == truth.size());
            if (found.size() == truth.size()) { // ONNX's own relative tolerance
                CHECK(((found - truth).array().abs() < 1e-5 + 1e-3 * truth.array().abs()).all());
            }
            if (moving) {
                check_derivatives(map);
            }
        });
        CAPTURE(refusal);
        static const word_set limited = words_of(std::string(on_constants) + " Pow");
        const bool may_refuse =
            moving && std::ranges::any_of(operators, [](const std::string& name) {
                return limited.contains(name);
            });
        CHECK((refusal.empty() || (may_refuse && refusal.find("constant") != refusal.npos)));
        return refusal.empty();
    }

    word_set operators;

private:
    std::vector<std::pair<std::string, std::string>> tensors(std::uint32_t tag,
                                                             const char* stem) const {
        std::vector<std::pair<std::string, std::string>> all;
        for (const std::string& declared : fields_of(graph_, tag)) {
            const auto path = data_ / jf::detail::text(stem, all.size(), ".pb");
            if (std::filesystem::exists(path)) { // weights are declared last, and have no file
                all.emplace_back(fields_of(declared, 1).at(0),
                                 jf::detail::read_file(path, 1 << 28));
            }
        }
        return all;
    }

    /// The stored values plus a linear map of the code, which is small where they are.
    static std::string moved_by_code(const std::string& name, const std::string& stored) {
        const std::string start = field(5, stored + field(8, "stored"));
        const jf::vector values = showing(start, {"stored"}, "").output(jf::vector::Zero(3));
        jf::Index size = values.size() - 3;
        for (protozero::pbf_reader reader(stored); reader.next(1); reader.skip()) {
            --size;
        }
        jf::vector slopes = jf::random_stream(1).normals(3 * size, 1);
        for (jf::Index i = 0; i < slopes.size(); ++i) {
            slopes[i] *= std::clamp(std::abs(values[i % size]), 1e-3, 1.0);
        }
        return start + floats("slopes", {3, size}, slopes) +
               node("MatMul", {"code", "slopes"}, "moves") + node("Shape", {"stored"}, "form") +
               node("Reshape", {"moves", "form"}, "change", with("allowzero", {1})) +
               node("Add", {"stored", "change"}, name);
    }

    std::filesystem::path data_;
    std::string opsets_;
    std::string graph_;
    std::string nodes_;
};

std::string missing_from(const word_set& covered, const word_set& wanted) {
    std::string missing;
    for (const std::string& name : wanted) {
        missing += covered.contains(name) ? "" : name + ' ';
    }
    return missing;
}

/// Of a tensor x of shape (1, 4, 2, 3), with the result y.
jf::graph after_layer(const std::string& nodes, jf::Index opset) {
    const jf::graph map = showing(
        dense("code", "h", 3, 24) + weights("bias", {1, 4, 2, 3}) + integers("form", {1, 4, 2, 3}) +
            node("Reshape", {"h", "form"}, "image") + node("Add", {"image", "bias"}, "x") + nodes,
        {"y"}, field(8, field(2, opset)));
    check_derivatives(map);
    return map;
}

bool same_function(const std::string& recent, const std::string& spelled_out,
                   jf::Index opset = 24) {
    return alike(after_layer(recent, opset), after_layer(spelled_out, 17));
}

TEST_CASE("operators give ONNX's own results, on constants and on the code") {
    const std::filesystem::path data = "/usr/share/libonnx-testdata/data";
    REQUIRE_MESSAGE(std::filesystem::exists(data), "install libonnx-testdata");
    word_set supported = words_of(on_the_code);
    supported.merge(words_of(on_constants));
    word_set folded;
    word_set traced;
    int cases = 0;
    for (const char* suite : {"node", "pytorch-converted", "pytorch-operator"}) {
        for (const auto& entry : std::filesystem::directory_iterator(data / suite)) {
            const std::string name = entry.path().filename();
            CAPTURE(name);
            const standard_case one(entry.path());
            if (!is_left_out(name) && std::ranges::includes(supported, one.operators)) {
                ++cases;
                for (const bool moving : {false, true}) {
                    CAPTURE(moving);
                    if (one.check(moving)) {
                        (moving ? traced : folded)
                            .insert(one.operators.begin(), one.operators.end());
                    }
                }
            }
        }
    }
    CHECK(cases > 600);
    CHECK(missing_from(folded, supported) == "");
    CHECK(missing_from(traced, words_of(on_the_code)) == "");
}

TEST_CASE("operators newer than those cases agree with their definitions") {
    const std::string halves = number("half", 0.5) + number("one", 1);
    CHECK(same_function(node("Mish", {"x"}, "y"), node("Softplus", {"x"}, "a") +
                                                      node("Tanh", {"a"}, "b") +
                                                      node("Mul", {"x", "b"}, "y")));
    CHECK(same_function(node("Swish", {"x"}, "y"),
                        node("Sigmoid", {"x"}, "a") + node("Mul", {"a", "x"}, "y")));
    CHECK(same_function(node("Gelu", {"x"}, "y", with_word("approximate", "tanh")),
                        halves + number("three", 3) + number("small", 0.044715) +
                            number("root", 0.7978845608) + node("Pow", {"x", "three"}, "a") +
                            node("Mul", {"a", "small"}, "b") + node("Add", {"x", "b"}, "c") +
                            node("Mul", {"c", "root"}, "d") + node("Tanh", {"d"}, "e") +
                            node("Add", {"e", "one"}, "f") + node("Mul", {"x", "f"}, "g") +
                            node("Mul", {"g", "half"}, "y")));
    CHECK(same_function(node("LpNormalization", {"x"}, "y", with("axis", {1})),
                        node("ReduceL2", {"x"}, "a", with("axes", {1})) +
                            node("Div", {"x", "a"}, "y")));
    CHECK(same_function(weights("scale", {3}) + node("RMSNormalization", {"x", "scale"}, "y"),
                        weights("scale", {3}) + number("epsilon", 1e-5) +
                            node("Mul", {"x", "x"}, "a") +
                            node("ReduceMean", {"a"}, "b", with("axes", {3})) +
                            node("Add", {"b", "epsilon"}, "c") + node("Sqrt", {"c"}, "d") +
                            node("Div", {"x", "d"}, "e") + node("Mul", {"e", "scale"}, "y")));

    const std::string groups =
        integers("halved", {1, 2, 12}) + node("Reshape", {"x", "halved"}, "a");
    CHECK(same_function(weights("s", {2}) + node("GroupNormalization", {"x", "s", "s"}, "y",
                                                 with("num_groups", {2})),
                        groups + weights("s", {2}) +
                            node("InstanceNormalization", {"a", "s", "s"}, "b") +
                            node("Reshape", {"b", "form"}, "y"),
                        18));
    CHECK(same_function(weights("s", {4}) + node("GroupNormalization", {"x", "s", "s"}, "y",
                                                 with("num_groups", {2})),
                        groups + halves + weights("s", {4, 1, 1}) +
                            node("LayerNormalization", {"a", "one"}, "b") +
                            node("Reshape", {"b", "form"}, "c") + node("Mul", {"c", "s"}, "d") +
                            node("Add", {"d", "s"}, "y")));
    CHECK(same_function(tensor("length", {}, 7, field(7, 3)) + tensor("last", {}, 7, field(7, -1)) +
                            node("SplitToSequence", {"x", "length"}, "parts", with("axis", {1})) +
                            node("SequenceAt", {"parts", "last"}, "y"),
                        integers("place", {3}) +
                            node("Gather", {"x", "place"}, "y", with("axis", {1}))));
    CHECK(same_function(halves + node("IsNaN", {"x"}, "bad") +
                            node("Where", {"bad", "one", "x"}, "y"),
                        node("Identity", {"x"}, "y")));
    CHECK(same_function(integers("pads", {2, 1}) + integers("axes", {-1}) +
                            node("Pad", {"x", "pads", "", "axes"}, "y", with_word("mode", "wrap")),
                        integers("places", {1, 2, 0, 1, 2, 0}) +
                            node("Gather", {"x", "places"}, "y", with("axis", {3}))));
    CHECK(same_function(integers("size", {1}) + node("Resize", {"x", "", "", "size"}, "y",
                                                     with("axes", {2}) + with("antialias", {1}) +
                                                         with_word("mode", "linear")),
                        node("ReduceMean", {"x"}, "y", with("axes", {2}))));
}

TEST_CASE("a GELU that is spelled out becomes one step, which keeps its far tail") {
    const std::string start = input("x", {1, 2}) + output("y") + number("half", 0.5) +
                              number("one", 1) + number("root", std::sqrt(2.0)) +
                              node("Div", {"x", "root"}, "a") + node("Erf", {"a"}, "b") +
                              node("Add", {"b", "one"}, "c");
    for (const std::string& end :
         {node("Mul", {"x", "c"}, "d") + node("Mul", {"d", "half"}, "y"),
          node("Mul", {"half", "x"}, "d") + node("Mul", {"c", "d"}, "y")}) {
        const jf::vector y = load(start + end).decoder.output(jf::vector{{-10, 1}});
        CHECK(y[0] / (-5 * std::erfc(10 / std::sqrt(2.0))) == doctest::Approx(1));
        CHECK(y[1] == doctest::Approx(0.8413447));
    }
    const jf::graph other = load(start + node("Mul", {"b", "x"}, "y")).decoder;
    CHECK(other.output(jf::vector{{-10, 1}})[1] == doctest::Approx(0.6826895));
}

TEST_CASE("a softmax is smooth, and a maximum is not") {
    CHECK(after_layer(node("Softmax", {"x"}, "y"), 17).smooth());
    CHECK(!after_layer(node("GlobalMaxPool", {"x"}, "y"), 17).smooth());
}

TEST_CASE("a softmax leaves out what a mask sets to minus infinity") {
    CHECK(same_function(
        floats("mask", {3}, jf::vector{{0, 0, -jf::infinity}}) + node("Add", {"mask", "x"}, "a") +
            node("Softmax", {"a"}, "y"),
        integers("kept", {0, 1}) + node("Gather", {"x", "kept"}, "a", with("axis", {3})) +
            node("Softmax", {"a"}, "b") + integers("pads", {0, 0, 0, 0, 0, 0, 0, 1}) +
            node("Pad", {"b", "pads"}, "y")));
}

TEST_CASE("a wide clip costs no precision") {
    const jf::graph map = load(input("x", {1, 3}) + output("y") + number("low", -1e6) +
                               number("high", 1e6) + node("Clip", {"x", "low", "high"}, "y"))
                              .decoder;
    CHECK(map.outputs(jf::matrix{{-2e6, 0x1p-10, 3e6}}) == jf::matrix{{-1e6, 0x1p-10, 1e6}});
}

} // namespace
} // namespace onnx_mock
