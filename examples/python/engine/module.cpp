// The library as the module _core. The package beside this folder is its only user, and _core.pyi
// there has its types.

#include "parts.hpp"
#include "session.hpp"

#include <jeffreys/sampling/failures.hpp>

namespace engine {
namespace {

/// A message may hold a path that is not UTF-8.
void raise_as(const py::handle& kind, const std::exception& failure) {
    const auto words = py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(failure.what()));
    PyErr_SetObject(kind.ptr(), words.ptr());
}

void add_errors(py::module_& core) {
    static const py::handle refusal = py::exception<jf::input_error>(core, "Refusal").release();
    static const py::handle failure = py::exception<jf::error>(core, "Failure").release();
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const jf::input_error& cause) {
            raise_as(refusal, cause);
        } catch (const jf::density_error& cause) {
            raise_as(refusal, cause);
        } catch (const jf::error& cause) {
            raise_as(failure, cause);
        }
    });
}

} // namespace
} // namespace engine

PYBIND11_MODULE(_core, core) { // NOLINT(readability-identifier-naming,misc-*,modernize-*)
    using namespace engine;
    core.attr("version") = JEFFREYS_VERSION;
    add_errors(core);
    py::class_<session, shared_session>(core, "Session", py::module_local())
        .def(py::init<py::object, py::object, bool>())
        .def("signal", &session::signal)
        .def("raise_pending", &session::raise_pending);
    add_decoders(core);
    add_jobs(core);
    add_chains(core);
    add_densities(core);
}
