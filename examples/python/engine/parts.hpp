#pragma once

#include <pybind11/pybind11.h>

namespace engine {

void add_decoders(pybind11::module_& core);
void add_jobs(pybind11::module_& core);
void add_chains(pybind11::module_& core);
void add_densities(pybind11::module_& core);

} // namespace engine
