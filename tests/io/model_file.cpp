#include <jeffreys/core/random.hpp>
#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/io/model_file.hpp>

#include "arrays.hpp"
#include "support/property.hpp"
#include "support/testing.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace {

/// Builds a state dict, and evaluates its layers as PyTorch defines them.
struct state_dict {
    jf::tensor_file file;
    jf::random_stream random{1};
    testing::temporary_folder folder;

    void put(const std::string& name, const jf::matrix& values) {
        file.tensors[name] = {values.cols() == 1 ? std::vector{values.rows()}
                                                 : std::vector{values.rows(), values.cols()},
                              values};
    }

    void add_dense(const std::string& name, jf::Index inputs, jf::Index outputs, bool bias = true) {
        put(name + ".weight", random.normals(outputs, inputs));
        if (bias) {
            put(name + ".bias", random.normals(outputs, 1));
        }
    }

    void add_norm(const std::string& name, jf::Index width) {
        for (const char* part : {".weight", ".bias", ".running_mean"}) {
            put(name + part, random.normals(width, 1));
        }
        put(name + ".running_var", random.normals(width, 1).array().exp());
    }

    void add_check(const jf::vector& output) {
        put("check.decoder.inputs", code().transpose());
        put("check.decoder.outputs", output.transpose());
    }

    jf::vector part(const std::string& name) const { return file.tensors.at(name).values; }

    jf::vector dense(const std::string& name, const jf::vector& x) const {
        const jf::vector product = file.tensors.at(name + ".weight").values * x;
        return file.tensors.contains(name + ".bias") ? product + part(name + ".bias") : product;
    }

    jf::vector norm(const std::string& name, const jf::vector& x, double eps = 1e-5) const {
        return (x - part(name + ".running_mean")).array() /
                   (part(name + ".running_var").array() + eps).sqrt() *
                   part(name + ".weight").array() +
               part(name + ".bias").array();
    }

    jf::model load(const jf::model_options& options = {}) const {
        jf::write_safetensors(folder / "m.safetensors", file);
        return jf::load_model(folder / "m.safetensors", options);
    }

    bool gives(const jf::model_options& options, const jf::vector& expected) const {
        return load(options).decoder.output(code()).isApprox(expected, 1e-5);
    }

    static jf::vector code() { return jf::vector{{0.3, -0.7}}; }
};

jf::vector squashed(const jf::vector& x) { return x.array().tanh(); }

jf::network<float> any_network(const std::vector<jf::Index>& sizes, jf::random_stream& random) {
    std::vector<jf::dense_layer<float>> layers;
    for (std::size_t k = 1; k < sizes.size(); ++k) {
        layers.push_back({random.normals(sizes[k], sizes[k - 1]).cast<float>(),
                          random.normals(sizes[k], 1).cast<float>(),
                          {static_cast<jf::activation::kind>(random.below(9)), random.normal()}});
    }
    return jf::network<float>(layers);
}

bool same_layers(const jf::network<float>& a, const jf::network<float>& b) {
    return std::ranges::equal(a.layers(), b.layers(), [](const auto& x, const auto& y) {
        return x.weight == y.weight && x.bias == y.bias && x.function == y.function;
    });
}

} // namespace

TEST_CASE("models round-trip exactly, at any depth") {
    const testing::temporary_folder folder;
    testing::check_property([&] {
        jf::random_stream random(*rc::gen::arbitrary<std::uint64_t>());
        const auto sizes = *rc::gen::container<std::vector<jf::Index>>(
            *rc::gen::inRange<std::size_t>(2, 14), rc::gen::inRange<jf::Index>(1, 6));
        const jf::vector lower = random.normals(sizes[0], 1);
        const jf::model saved{any_network(sizes, random),
                              any_network({sizes.rbegin(), sizes.rend()}, random),
                              random.normals(3, sizes[0]),
                              jf::box(lower, jf::vector::Constant(sizes[0], jf::infinity)),
                              *rc::gen::inRange(-3, 10)};
        jf::save_model(folder / "m", saved);
        const auto read = jf::load_model(folder / "m");
        RC_ASSERT(same_layers(read.decoder, saved.decoder));
        RC_ASSERT(read.encoder &&
                  same_layers(*read.encoder, saved.encoder.value_or(saved.decoder)));
        RC_ASSERT(testing::same_bits(read.codes, saved.codes));
        RC_ASSERT(read.bounds && testing::same_bits(read.bounds->lower(), lower) &&
                  read.bounds->upper()[0] == jf::infinity);
        RC_ASSERT(read.label.value_or(-9) == saved.label.value_or(-8));
    });
}

TEST_CASE("layers have any names and optional biases, and flags override metadata") {
    state_dict dict;
    dict.add_dense("up", 2, 5, false);
    dict.add_dense("net.out", 5, 4);
    dict.add_dense("encoder.0", 4, 3); // with no activations, it is just another tensor
    dict.put("other.weight", jf::matrix::Constant(2, 2, jf::detail::not_a_number));
    const jf::vector sums = dict.dense("net.out", squashed(dict.dense("up", dict.code())));
    CHECK_REFUSED(dict.load(), "m.safetensors: it has no layer 'decoder'");
    CHECK_REFUSED(dict.load({"up,net.out"}), "give --activations");
    CHECK_REFUSED(dict.load({"up,net.out", "tanh"}), "2 dense layers, but 1 activations");
    CHECK_REFUSED(dict.load({"up,net.out", "tanh,mish"}), "'mish'");
    CHECK(dict.gives({"up, net.out", "Tanh, LINEAR"}, sums));
    dict.file.metadata = {{"decoder.layers", "up,net.out"}, {"decoder.activations", "tanh,tanh"}};
    CHECK(dict.gives({}, squashed(sums)));
    CHECK(dict.gives({.activations = "tanh,linear"}, sums));
    CHECK(!dict.load().encoder);
    CHECK_REFUSED(dict.load({.encoder = "encoder"}), "give --encoder-activations");
    CHECK_REFUSED(dict.load({.encoder_activations = "relu"}), "maps 4 values to 3");
}

TEST_CASE("batch normalisation is folded in, on either side of an activation") {
    state_dict dict;
    dict.add_dense("a", 2, 5);
    dict.add_norm("bn", 5);
    dict.add_dense("b", 5, 4, false);
    const jf::vector sums = dict.dense("a", dict.code());
    const jf::vector before = dict.dense("b", squashed(dict.norm("bn", sums)));
    const jf::vector after = dict.dense("b", dict.norm("bn", squashed(sums)));
    CHECK(!before.isApprox(after, 0.1));
    CHECK(dict.gives({"a,bn,b", "tanh,linear"}, before));
    CHECK(dict.gives({"a,bn,b", "linear,tanh,linear"}, before));
    CHECK(dict.gives({"a,bn,b", "tanh,linear,linear"}, after));
    CHECK(dict.load({"a,bn,b", "tanh,linear,linear"}).decoder.layer_count() == 2);
    CHECK(dict.gives({"a,bn", "tanh,tanh"}, squashed(dict.norm("bn", squashed(sums)))));
    CHECK(dict.load({"a,bn,b", "tanh,linear"}).warnings.empty());
    CHECK(dict.load({"a,b", "tanh,linear"}).warnings.at(0).c_str() == doctest::Contains("'bn'"));
    dict.file.metadata["bn.eps"] = "0.5";
    CHECK(dict.gives({"a,bn", "linear"}, dict.norm("bn", sums, 0.5)));
    dict.file.tensors["bn.running_var"].values(0, 0) = -1;
    CHECK_REFUSED(dict.load({"a,bn", "linear"}), "'bn.running_var' is not positive");
}

TEST_CASE("the numbers of a Sequential place a batch normalisation, or the user must") {
    const auto sequential = [](state_dict& dict, const char* norm, const char* last) {
        dict.add_dense("decoder.0", 2, 5);
        dict.add_norm(norm, 5);
        dict.add_dense(last, 5, 4);
        dict.file.metadata["decoder.activations"] = "tanh,linear";
        return dict.dense("decoder.0", dict.code());
    };
    state_dict dict;
    SUBCASE("Linear, BatchNorm, Tanh, Linear") {
        const jf::vector sums = sequential(dict, "decoder.1", "decoder.3");
        const jf::vector output = dict.dense("decoder.3", squashed(dict.norm("decoder.1", sums)));
        CHECK(dict.gives({}, output));
        CHECK(dict.gives({"decoder.0,decoder.3"}, output));
    }
    SUBCASE("Linear, Tanh, BatchNorm, Linear") {
        const jf::vector sums = sequential(dict, "decoder.2", "decoder.3");
        CHECK(dict.gives({}, dict.dense("decoder.3", dict.norm("decoder.2", squashed(sums)))));
    }
    SUBCASE("Linear, Tanh or Dropout, BatchNorm, Dropout or Tanh, Linear") {
        sequential(dict, "decoder.2", "decoder.4");
        CHECK_REFUSED(dict.load(), "before or after its activation");
    }
}

TEST_CASE("stored outputs are checked, to the precision of the stored type") {
    state_dict dict;
    dict.add_dense("decoder.0", 2, 5);
    dict.add_dense("decoder.2", 5, 4);
    dict.put("check.decoder.inputs", dict.code().transpose());
    dict.put("check.decoder.outputs",
             dict.dense("decoder.2", squashed(dict.dense("decoder.0", dict.code()))).transpose());
    for (const auto type : {jf::number_type::f64, jf::number_type::f32, jf::number_type::f16,
                            jf::number_type::bf16}) {
        for (auto& [name, item] : dict.file.tensors) {
            item.type = type;
        }
        CHECK_NOTHROW(dict.load({.activations = "tanh,linear"}));
        CHECK_REFUSED(dict.load({.activations = "elu,linear"}), "does not give the stored");
    }
    CHECK_NOTHROW(dict.load({.activations = "elu,linear", .check = false}));
    CHECK_REFUSED(dict.load({"decoder.0", "tanh"}), "does not fit the shapes");
}

TEST_CASE("in nested Sequentials a batch normalisation is placed rightly, or not at all") {
    struct nesting {
        std::string first, norm, last;
        bool after; // whether the normalisation follows the activation
        bool known; // whether the numbers show that
    };
    for (const auto& [first, norm, last, after, known] : std::vector<nesting>{
             {"0.0", "1.0", "1.1", true, true},
             {"0", "2.0", "2.1", true, true},
             {"0.0", "1", "2.0", true, true},
             {"0.0", "0.1", "1.0", false, true},
             {"0", "1.0", "2", false, true},
             {"fcs.0", "norms.0", "fcs.1", false, true},
             {"0.0", "1.0", "2.0", true, false},
             {"0.0", "1.0", "2.0", false, false},
             {"0.0", "0.2", "1.0", true, false},
             {"0", "1.1", "2", true, false},
             {"stem.0", "bn", "out", true, false},
             {"0.fc", "1.bn", "1.fc", true, false},
         }) {
        const std::string a = "net." + first;
        const std::string bn = "net." + norm;
        const std::string b = "net." + last;
        const std::string layers = jf::detail::join_list({a, bn, b});
        CAPTURE(layers);
        state_dict dict;
        dict.add_dense(a, 2, 5);
        dict.add_norm(bn, 5);
        dict.add_dense(b, 5, 4);
        const jf::vector sums = dict.dense(a, dict.code());
        const jf::vector output =
            dict.dense(b, after ? dict.norm(bn, squashed(sums)) : squashed(dict.norm(bn, sums)));
        CHECK(dict.gives({layers, after ? "tanh,linear,linear" : "linear,tanh,linear"}, output));
        if (first != "0" || last != "2") { // between those it is taken anyway
            CHECK_REFUSED(dict.load({jf::detail::join_list({a, b}), "tanh,linear"}),
                          (bn + ".running_mean").c_str());
        }
        if (!known) {
            CHECK_REFUSED(dict.load({layers, "tanh,linear"}), "before or after its activation");
            dict.add_check(output);
        }
        if (known || !after) {
            CHECK(dict.gives({layers, "tanh,linear"}, output));
        } else {
            CHECK_REFUSED(dict.load({layers, "tanh,linear"}), "before or after its activation");
        }
    }
}

TEST_CASE("tensors inside the decoder that are not read are refused by name") {
    for (const std::string name :
         {"decoder.0.weight_mask", "decoder.0.mask", "decoder.0.weight_orig", "decoder.2.bias_orig",
          "decoder.0.lora_A", "decoder.2.lora_B.default.weight", "decoder.lora_A.weight",
          "decoder.1.gamma", "decoder.3.beta", "decoder.norm.weight", "decoder.1.weight",
          "decoder.bias", "decoder.shared_bias", "decoder.biases.0", "decoder.1.block.weight",
          "decoder.0.parametrizations.weight.original0"}) {
        CAPTURE(name);
        state_dict dict;
        dict.add_dense("decoder.0", 2, 5);
        dict.add_dense("decoder.2", 5, 4);
        const bool square = name.find("lora") != name.npos || name.find("block") != name.npos;
        dict.put(name, jf::matrix::Ones(5, square ? 5 : 1));
        for (const char* layers : {"", "decoder.0,decoder.2"}) {
            CHECK_REFUSED(dict.load({layers, "tanh,linear"}), ('\'' + name + '\'').c_str());
            CHECK_REFUSED(dict.load({layers, "tanh,linear"}), "ONNX");
        }
    }
}

TEST_CASE("a module is the network's own by its name, its layers or its numbers") {
    state_dict dict;
    const auto two_layers = [&](const char* first, const char* second, const char* extra) {
        dict.add_dense(first, 2, 5);
        dict.add_dense(second, 5, 4);
        dict.put(extra, jf::matrix::Ones(5, 1));
        dict.file.metadata = {{"decoder.layers", jf::detail::join_list({first, second})},
                              {"decoder.activations", "tanh,linear"}};
        return dict.dense(second, squashed(dict.dense(first, dict.code())));
    };
    SUBCASE("named for its role, with a second head") {
        dict.add_dense("vae.dec.log_variance", 5, 4);
        two_layers("vae.dec.fc", "vae.dec.mean", "vae.dec.norm.gamma");
        CHECK_REFUSED(dict.load(), "not read: 'vae.dec.norm.gamma'.");
        dict.file.tensors.erase("vae.dec.norm.gamma");
        CHECK(dict.load().warnings.at(0).c_str() == doctest::Contains("log_variance.weight"));
    }
    SUBCASE("with no other layers, unless a check shows that the tensor plays no part") {
        const jf::vector output = two_layers("g.a", "g.b", "g.shift");
        CHECK_REFUSED(dict.load(), "'g.shift'");
        dict.add_check(output * 1.01);
        CHECK_REFUSED(dict.load(), "'g.shift'");
        dict.add_check(output);
        CHECK(dict.gives({}, output));
    }
    SUBCASE("the whole file") {
        CHECK(dict.gives({}, two_layers("fc1", "fc2", "data_mean")));
        dict.put("ln.gamma", jf::matrix::Ones(5, 1));
        CHECK_REFUSED(dict.load(), "not read: 'ln.gamma'.");
    }
    SUBCASE("half of a Sequential") {
        dict.add_dense("0", 4, 2);
        const jf::vector output = two_layers("2", "4", "1.gamma");
        CHECK(dict.gives({}, output));
        dict.put("3.gamma", jf::matrix::Ones(5, 1));
        CHECK_REFUSED(dict.load(), "not read: '3.gamma'.");
    }
    SUBCASE("shared with the encoder") {
        dict.add_dense("module.fc1", 4, 2);
        CHECK(dict.gives({}, two_layers("module.fc3", "module.fc4", "module.ln.gamma")));
        CHECK(dict.load().warnings.at(0).c_str() == doctest::Contains("'module.ln.gamma'"));
    }
    SUBCASE("counters, and tensors outside") {
        dict.put("encoder.0.weight_mask", jf::matrix::Ones(2, 4));
        dict.put("log_sigma", jf::matrix::Ones(1, 1));
        dict.add_dense("encoder.0", 4, 2);
        CHECK(
            dict.gives({}, two_layers("decoder.0", "decoder.2", "decoder.1.num_batches_tracked")));
        CHECK(dict.load().warnings.empty());
        CHECK_REFUSED(dict.load({.encoder_activations = "linear"}), "'encoder.0.weight_mask'");
    }
    SUBCASE("a single number whose name suggests that it scales the outputs") {
        const jf::vector output = two_layers("decoder.0", "decoder.2", "encoder_mask");
        for (const std::string name : {"decoder_scale", "dec_shift", "output_scale", "temperature",
                                       "encoder_scale", "ema_decay"}) {
            CAPTURE(name);
            dict.file.tensors[name] = {{}, jf::matrix::Ones(1, 1)};
            const std::string said = jf::detail::join_list(dict.load().warnings);
            CHECK((said.find('\'' + name + '\'') != said.npos) == !name.starts_with('e'));
        }
        dict.add_check(output);
        CHECK(dict.load().warnings.empty());
    }
    SUBCASE("a bias that is stored under another name") {
        two_layers("decoder.0", "decoder.2", "bias");
        dict.file.tensors.erase("decoder.0.bias");
        dict.file.metadata["decoder.0.bias"] = "bias";
        CHECK_REFUSED(dict.load(), "'decoder.0.bias' is tied to 'bias'");
    }
}

TEST_CASE("a check of low precision is named as the cause, and hides no wrong activation") {
    state_dict dict;
    dict.add_dense("decoder.0", 2, 16);
    dict.add_dense("decoder.2", 16, 8);
    dict.file.tensors["decoder.2.weight"].values *= 0.02;
    const jf::vector output =
        dict.dense("decoder.2", squashed(dict.dense("decoder.0", dict.code())));
    for (const double rounding : {0x1p-8, 0x1p-11}) { // of BF16, and of TF32
        dict.add_check(output * (1 + rounding));
        CHECK_REFUSED(dict.load({.activations = "tanh,linear"}),
                      "autocast (BF16 or F16) or with TF32");
    }
    dict.add_check(output.cast<float>().cast<Eigen::bfloat16>().cast<double>());
    CHECK(dict.gives({.activations = "tanh,linear"}, output));
    dict.add_check(output);
    dict.file.tensors["check.decoder.outputs"].type = jf::number_type::bf16;
    CHECK(dict.gives({.activations = "tanh,linear"}, output));
    const jf::vector wrong =
        dict.load({.activations = "elu,linear", .check = false}).decoder.output(dict.code());
    REQUIRE(wrong.isApprox(output, 4e-2));
    CHECK_REFUSED(dict.load({.activations = "elu,linear"}), "with tanh for elu after layer 1");
}

TEST_CASE("what cannot be loaded is named") {
    state_dict dict;
    dict.add_dense("decoder.0", 2, 5);
    dict.add_dense("decoder.2", 5, 6);
    dict.file.metadata["decoder.activations"] = "tanh,sigmoid";
    auto& tensors = dict.file.tensors;
    SUBCASE("a chain that does not fit") {
        dict.add_dense("decoder.2", 4, 6);
        CHECK_REFUSED(dict.load(), "'decoder.0' gives 5 values, but 'decoder.2' takes 4");
    }
    SUBCASE("a transposed weight") {
        dict.put("decoder.2.weight", jf::matrix::Ones(5, 6));
        CHECK_REFUSED(dict.load(), "(6,), so its weight looks transposed");
        tensors.erase("decoder.2.bias");
        CHECK_REFUSED(dict.load(), "weight of 'decoder.2' looks transposed");
        dict.add_dense("decoder.2", 5, 6);
        dict.put("decoder.0.weight", jf::matrix::Ones(2, 5));
        tensors.erase("decoder.0.bias");
        CHECK_REFUSED(dict.load(), "weight of 'decoder.0' looks transposed");
    }
    SUBCASE("a convolution") {
        tensors["decoder.2.weight"].shape = {6, 5, 1, 1};
        CHECK_REFUSED(dict.load(), "'decoder.2' of shape (6, 5, 1, 1) is a convolution");
    }
    SUBCASE("a LayerNorm, even if the flags skip it") {
        dict.put("decoder.1.weight", jf::matrix::Ones(5, 1));
        CHECK_REFUSED(dict.load({"decoder.0,decoder.2"}), "LayerNorm");
    }
    SUBCASE("weight normalisation") {
        dict.put("decoder.4.weight_v", jf::matrix::Ones(6, 6));
        dict.put("decoder.4.weight_g", jf::matrix::Ones(6, 1));
        CHECK_REFUSED(dict.load(), "remove_weight_norm");
    }
    SUBCASE("a layer whose weight is missing") {
        tensors.erase("decoder.2.weight");
        CHECK_REFUSED(dict.load({.activations = "tanh"}), "'decoder.2' has a bias but no weight");
    }
    SUBCASE("weights that are not finite in single precision") {
        tensors["decoder.2.weight"].values(1, 2) = jf::detail::not_a_number;
        CHECK_REFUSED(dict.load(),
                      "m.safetensors: the tensor 'decoder.2.weight' holds NaN at index 7");
        tensors["decoder.0.bias"].values(0, 0) = 1e300;
        CHECK_REFUSED(dict.load(), "'decoder.0.bias' holds 1e+300");
    }
    SUBCASE("codes of another size, unless the flags chose the decoder") {
        dict.put("codes", jf::matrix::Ones(3, 5));
        CHECK_REFUSED(dict.load(), "'codes' has the shape (3, 5)");
        CHECK(dict.load({"decoder"}).warnings.size() == 1);
    }
    SUBCASE("bad metadata") {
        dict.file.metadata["box"] = "0,1,2";
        CHECK_REFUSED(dict.load(), "m.safetensors: the box has 3 bounds");
        dict.file.metadata["box"] = "0,one";
        CHECK_REFUSED(dict.load(), "'one' is not a number");
        dict.file.metadata["jeffreys.format_version"] = "2";
        CHECK_REFUSED(dict.load(), "update jeffreys");
    }
}

TEST_CASE("a header whose length starts like a pickle is still safetensors") {
    state_dict dict;
    dict.add_dense("decoder.0", 2, 5);
    const auto path = dict.folder / "m.pt";
    do {
        dict.file.metadata["padding"] += "12345678";
        jf::write_safetensors(path, dict.file);
    } while (jf::detail::read_file(path, 10'000)[0] != '\x80');
    CHECK(jf::load_model(path, {.activations = "linear"}).decoder.output_size() == 5);
}
