// Decoders from files and from Python functions.

#include "keywords.hpp"
#include "parts.hpp"
#include "session.hpp"

#include <jeffreys/model/batched_decoder.hpp>
#include <jeffreys/model/function_decoders.hpp>
#include <jeffreys/run/load_decoder.hpp>

#include <map>

namespace engine {
namespace {

jf::loaded_decoder load_file(const std::filesystem::path& path, const py::dict& given) {
    const keywords words(given);
    jf::decoder_options options;
    words.read("input", options.graph.input);
    words.read("output", options.graph.output);
    words.read("decoder", options.layers.decoder);
    words.read("activations", options.layers.activations);
    words.read("encoder", options.layers.encoder);
    words.read("encoder_activations", options.layers.encoder_activations);
    words.read("check", options.layers.check);
    for (const auto& [name, values] : words.get<std::map<std::string, array>>("fixed")) {
        options.graph.fixed[name] = jf::vector::Map(values.data(), values.size());
    }
    return unlocked([&] { return jf::load_decoder(path, options); });
}

jf::batched_decoder::batch_function on_batches(const shared_session& calls, py::object function) {
    return [calls, held = hold(std::move(function))](const jf::matrix_view& points) {
        return calls->call(
            [&] { return jf::matrix(rows_of((*held)(copy_of(points)).cast<array>())); });
    };
}

auto by_differences(const shared_session& calls, jf::Index inputs, jf::Index outputs,
                    const py::object& function, double accuracy) {
    const auto at_point = [decode = on_batches(calls, function)](const jf::vector& x,
                                                                 jf::vector& y) {
        y = decode(x.transpose()).row(0);
    };
    return jf::finite_difference_decoder(inputs, outputs, at_point, {.accuracy = accuracy});
}

/// Their sizes, and their error. A step at which the function raises is passed over.
py::tuple fit_steps(const shared_session& calls, const array& point, jf::Index outputs,
                    const py::object& function, double accuracy) {
    calls->rejects_failures = true;
    jf::difference_steps found = by_differences(calls, point.size(), outputs, function, accuracy)
                                     .fit_steps(jf::vector::Map(point.data(), point.size()));
    return py::make_tuple(take(std::move(found.sizes)), found.error);
}

jf::loaded_decoder from_differences(const shared_session& calls, jf::Index outputs,
                                    const py::object& function, double accuracy, const array& steps,
                                    double error, const std::string& warning) {
    auto map = by_differences(calls, steps.size(), outputs, function, accuracy);
    map.set_steps({jf::vector::Map(steps.data(), steps.size()), error});
    return jf::loaded_decoder::from(std::move(map), {warning});
}

jf::loaded_decoder from_jacobians(const shared_session& calls, jf::Index inputs, jf::Index outputs,
                                  const py::object& function, const py::object& jacobians,
                                  double accuracy, const std::string& warning) {
    return jf::loaded_decoder::from(
        jf::batched_decoder(inputs, outputs, on_batches(calls, function),
                            on_batches(calls, jacobians), {.accuracy = accuracy}),
        {warning});
}

array decode_points(const jf::loaded_decoder& map, const array& points) {
    const auto rows = rows_of(points);
    return take(unlocked([&] { return jf::decode(map, rows); }));
}

} // namespace

void add_decoders(py::module_& core) {
    using decoder = jf::loaded_decoder;
    py::class_<decoder>(core, "Decoder", py::module_local())
        .def("inputs", [](const decoder& map) { return map.input_size(); })
        .def("outputs", [](const decoder& map) { return map.output_size(); })
        .def("warnings", &decoder::warnings)
        .def("decode", decode_points);
    core.def("load_decoder", load_file);
    core.def("fit_steps", fit_steps);
    core.def("difference_decoder", from_differences);
    core.def("jacobian_decoder", from_jacobians);
    core.def("is_onnx_file",
             [](const std::filesystem::path& path) { return jf::is_onnx_file(path); });
}

} // namespace engine
