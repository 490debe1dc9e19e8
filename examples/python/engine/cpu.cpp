// The module _cpu, which names the best engine that this CPU can run. It is built for any CPU.

#include <Python.h>

namespace {

const char* best_engine() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("x86-64-v4")) {
        return "avx512";
    }
    if (__builtin_cpu_supports("x86-64-v3")) {
        return "avx2";
    }
#endif
    return "baseline";
}

} // namespace

PyMODINIT_FUNC PyInit__cpu() { // NOLINT(readability-identifier-naming,bugprone-reserved-identifier)
    static PyModuleDef definition{
        PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr};
    PyObject* const made = PyModule_Create(&definition);
    if (made != nullptr && PyModule_AddStringConstant(made, "best_engine", best_engine()) != 0) {
        Py_DECREF(made);
        return nullptr;
    }
    return made;
}
