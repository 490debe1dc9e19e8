#include "io/onnx_mock.hpp"

namespace onnx_mock {
namespace {

std::string layer_with(const std::string& weight) {
    return input("z", {-1, 1}) + output("y") + weight + node("MatMul", {"z", "w"}, "y");
}

jf::vector at_one(const jf::graph_model& loaded) {
    return loaded.decoder.output(jf::vector::Ones(1));
}

std::string stored_in(const std::string& location, const std::string& offset = "4") {
    return model(
        layer_with(tensor("w", {1, 2}, 1,
                          field(13, field(1, "location") + field(2, location)) +
                              field(13, field(1, "offset") + field(2, offset)) + field(14, 1))));
}

std::string branch(const std::string& name, const std::string& graph) {
    return field(5, field(1, name) + field(6, graph));
}

TEST_CASE("ONNX weights are read in each precision, raw or listed") {
    const jf::vector truth{{1.5, -2}};
    const std::string doubles(reinterpret_cast<const char*>(truth.data()), 16);
    for (const std::string& weight :
         {floats("w", {1, 2}, truth), tensor("w", {1, 2}, 1, field(4, float_bytes(truth))),
          tensor("w", {1, 2}, 11, field(9, doubles)), tensor("w", {1, 2}, 11, field(10, doubles)),
          tensor("w", {1, 2}, 10, repeated(5, sizes{0x3e00, 0xc000})),
          tensor("w", {1, 2}, 10, field(9, std::string("\0\x3e\0\xc0", 4))),
          tensor("w", {1, 2}, 16, repeated(5, sizes{0x3fc0, 0xc000}))}) {
        CHECK(at_one(load(layer_with(weight))) == truth);
    }
    CHECK_REFUSED(load(layer_with(tensor("w", {1, 2}, 17, field(9, "ab")))), "'w' holds type 17");
    CHECK_REFUSED(load(layer_with(floats("w", {1, 3}, truth))), "do not fit its shape");
    CHECK_REFUSED(load(layer_with(floats("w", {1, 2}, jf::vector{{1, jf::infinity}}))),
                  "not finite");
}

TEST_CASE("external weights must lie in the model's folder") {
    namespace fs = std::filesystem;
    const folder here;
    const jf::vector truth{{3, 4}};
    const std::string data = "skip" + float_bytes(truth);
    const auto load_from = [&](const std::string& location, const std::string& offset = "4") {
        return jf::load_graph(here.write(stored_in(location, offset), "model/m.onnx"));
    };
    here.write(data, "model/inner/w.bin");
    CHECK(at_one(load_from("inner/w.bin")) == truth);
    CHECK(load_from("inner/w.bin").files.size() == 2);
    CHECK_REFUSED(load_from("inner/w.bin", "5"), "'inner/w.bin' is truncated");
    CHECK_REFUSED(load_from("inner/w.bin", "-1"), "no count of bytes");
    CHECK_REFUSED(load_from("lost.bin"), "'lost.bin' is missing");
    CHECK(jf::inspect_graph(here / "model/m.onnx").obstacles.size() == 1);
    here.write("version https://git-lfs.github.com/spec/v1\n", "model/pointer.bin");
    CHECK_REFUSED(load_from("pointer.bin"), "git lfs pull");

    const fs::path outside = here.write(data, "model2/w.bin");
    fs::create_symlink(outside, here / "model/link.bin");
    fs::create_symlink(here / "model2", here / "model/linked");
    for (const std::string& location : names{"../model2/w.bin", "inner/../../model2/w.bin", outside,
                                             "link.bin", "linked/w.bin"}) {
        CHECK_REFUSED(load_from(location), "outside the model's folder");
    }

    fs::create_directory(here / "snapshot"); // as in Hugging Face's cache
    fs::create_symlink(here.write(stored_in("w.bin"), "blobs/1a"), here / "snapshot/m.onnx");
    fs::create_symlink(here.write(data, "blobs/2b"), here / "snapshot/w.bin");
    CHECK(at_one(jf::load_graph(here / "snapshot/m.onnx")) == truth);
}

TEST_CASE("a saved ONNX model holds its weights and its cuts") {
    const folder here;
    const std::string more = field(7, input("shift", {1, 2}) + node("Add", {"y", "shift"}, "sum") +
                                          node("Tanh", {"sum"}, "end") + output("end"));
    here.write("skip" + float_bytes(jf::vector{{3, 4}}), "w.bin");
    const jf::graph_options cut{.output = "sum", .fixed = {{"shift", jf::vector{{0.1, -1.0 / 3}}}}};
    const jf::graph_model first = jf::load_graph(here.write(stored_in("w.bin") + more), cut);
    const folder there;
    jf::detail::save_whole_graph(there / "copy", first);
    const jf::graph_model copy = jf::load_graph(there / "copy");
    CHECK(at_one(copy) == at_one(first));
    CHECK(copy.options.fixed == cut.fixed);
    CHECK(copy.files.size() == 1);
    CHECK(jf::inspect_graph(there / "copy").suggestions.at(0).output == "sum");

    jf::detail::save_whole_graph(there / "again", jf::load_graph(there / "copy", {.output = "y"}));
    CHECK(at_one(jf::load_graph(there / "again")) == jf::vector{{3, 4}});

    here.write("skip" + float_bytes(jf::vector{{3, 5}}), "w.bin");
    CHECK_REFUSED(jf::detail::save_whole_graph(there / "late", first),
                  "model.onnx: it has changed");
}

TEST_CASE("an ONNX file is known by its name or its first bytes") {
    const folder here;
    CHECK(jf::is_onnx_file(here / "absent.onnx"));
    CHECK(jf::is_onnx_file(here.write(model(layer_with("")), "blob")));
    CHECK(!jf::is_onnx_file(here.write(std::string("\x08\x07\x12\0\0\0\0\0{}", 10), "tensors")));
    CHECK(!jf::is_onnx_file(here / "absent"));
}

TEST_CASE("damaged ONNX files are refused by name") {
    const folder here;
    const std::string whole = model(layer_with(weights("w", {1, 2})));
    for (std::size_t length = 0; length < whole.size(); ++length) {
        CHECK_REFUSED(jf::load_graph(here.write(whole.substr(0, length))), "truncated");
    }
    CHECK_REFUSED(jf::load_graph(here.write("version https://git-lfs.github.com/spec/v1\n")),
                  "model.onnx: it is a Git LFS pointer");
    CHECK_REFUSED(jf::inspect_graph(here / "absent.onnx"), "cannot read");
    CHECK_REFUSED(load(layer_with("")), "uses 'w', which no earlier node makes");
    CHECK_REFUSED(load(layer_with(weights("w", {1, 2})) + node("Relu", {"y"}, "y")),
                  "two tensors are named 'y'");
    CHECK_REFUSED(load(layer_with(weights("w", {2, 2}))),
                  "at the MatMul node 'y_node', the shapes (1, 1) and (2, 2)");
    CHECK_REFUSED(load(layer_with(weights("w", {1, 2})), {}, 6), "opset 6");
    CHECK(load(layer_with(weights("w", {1, 2})), {}, 99).warnings.size() == 1);
}

TEST_CASE("an ONNX file's claims are refused before memory is taken") {
    constexpr jf::Index huge = jf::Index{1} << 29;
    const std::string ends = input("z", {1, 1}) + output("y");
    CHECK_REFUSED(load(layer_with(tensor("w", {1, huge}, 1, ""))), "past the limit");
    CHECK_REFUSED(load(ends + integers("s", {huge, huge}) + node("Expand", {"z", "s"}, "y")),
                  "past the limit");
    CHECK_REFUSED(load(ends + integers("s", {0, 0, 0, huge}) + node("Pad", {"z", "s"}, "y")),
                  "past the limit");
    CHECK_REFUSED(
        load(input("z", {1, 5000}) + output("y") + node("Relu", {"z"}, "y"), {.input = "z"}),
        "5000 coordinates");
    std::string nested;
    for (int depth = 0; depth < 40; ++depth) {
        nested = node("If", {"z"}, "y", branch("then_branch", nested));
    }
    CHECK_REFUSED(load(ends + nested), "limit of 16 deep");
}

TEST_CASE("ONNX functions and constant branches are followed") {
    const std::string start = input("z", {1, 2}) + output("y") + dense("z", "h", 2, 3);
    const jf::graph truth = load(start + node("Softmax", {"h"}, "a", with("axis", {1})) +
                                 node("Softmax", {"a"}, "y", with("axis", {1})))
                                .decoder;
    const auto with_function = [&](const std::string& nodes) {
        const std::string call = field(7, "own") + with("along", {1});
        return jf::load_graph(folder().write(
            model(start + node("F", {"h"}, "a", call) + node("F", {"a"}, "y", call)) +
            field(25, field(1, "F") + field(10, "own") + field(4, "x") + field(5, "h") + nodes)));
    };
    const std::string passed = field(5, field(1, "axis") + field(21, "along"));
    CHECK(alike(
        with_function(node("Softmax", {"x"}, "a", passed, 7) + node("Identity", {"a"}, "h", "", 7))
            .decoder,
        truth));
    CHECK_REFUSED(with_function(node("F", {"x"}, "h", field(7, "own"), 7)), "limit of 16 deep");

    const std::string sides = branch("then_branch", node("Tanh", {"h"}, "a") + output("a")) +
                              branch("else_branch", node("Unheard", {"h"}, "a") + output("a"));
    const auto chosen = [&](jf::Index side) {
        return load(start + tensor("side", {}, 9, field(5, side)) +
                    node("If", {"side"}, "y", sides))
            .decoder;
    };
    CHECK(alike(chosen(1), load(start + node("Tanh", {"h"}, "y")).decoder));
    CHECK_REFUSED(chosen(0), "the Unheard node 'a_node'");
}

} // namespace
} // namespace onnx_mock

TEST_CASE("weights in half precision set the rounding that a rank must stand above") {
    using namespace onnx_mock;
    const auto rounding = [](jf::Index type, std::size_t bytes) {
        const std::string stored =
            tensor("w", {3, 4}, type, field(9, std::string(12 * bytes, '\x3c')));
        return passes_of(load(input("z", {1, 3}, type) + stored + node("MatMul", {"z", "w"}, "y") +
                              output("y"))
                             .decoder)
            .facts.weight_rounding;
    };
    CHECK(rounding(1, 4) == 0);
    CHECK(rounding(10, 2) == 0x1p-11);
    CHECK(rounding(16, 2) == 0x1p-8);
}

TEST_CASE("a label that no class has is refused with the range") {
    using namespace onnx_mock;
    const std::string graph = input("z", {1, 3}) + input("label", {1}, 7) +
                              integers("depth", {10}) + floats("levels", {2}, jf::vector{{0, 1}}) +
                              node("OneHot", {"label", "depth", "levels"}, "hot") +
                              node("Concat", {"z", "hot"}, "y", with("axis", {1})) + output("y");
    CHECK(load(graph, {.fixed = {{"label", jf::vector{{9}}}}}).decoder.output_size() == 13);
    CHECK_REFUSED(load(graph, {.fixed = {{"label", jf::vector{{10}}}}}), "give 0 to 9");
}
