#pragma once

// Arrays between NumPy and the library. A view borrows its array, and a result gives up its memory.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <memory>
#include <utility>
#include <vector>

namespace engine {

namespace jf = jeffreys;
namespace py = pybind11;

/// Copied only if it is not yet of doubles in row-major order.
using array = py::array_t<double, py::array::c_style | py::array::forcecast>;

/// A row for each index of the first axis.
inline Eigen::Map<const jf::matrix> rows_of(const array& values) {
    const jf::Index rows = values.ndim() > 0 ? values.shape(0) : 1;
    const jf::Index columns = values.ndim() == 2 ? values.shape(1)
                              : rows > 0         ? values.size() / rows
                                                 : 0;
    return {values.data(), rows, columns};
}

inline array copy_of(const jf::matrix_view& values) {
    array copy({values.rows(), values.cols()});
    jf::matrix::Map(copy.mutable_data(), values.rows(), values.cols()) = values;
    return copy;
}

template <class Values>
    requires std::same_as<Values, jf::matrix> || std::same_as<Values, jf::vector>
array take(Values values, const std::vector<jf::Index>& shape) {
    auto held = std::make_unique<Values>(std::move(values));
    const py::capsule owner(held.get(), [](void* some) {
        const std::unique_ptr<Values> freed(static_cast<Values*>(some));
    });
    return array(shape, held.release()->data(), owner);
}

inline array take(jf::matrix values) {
    const std::vector shape{values.rows(), values.cols()};
    return take(std::move(values), shape);
}

inline array take(jf::vector values) {
    const std::vector shape{values.size()};
    return take(std::move(values), shape);
}

/// Fills `out` with what a callback returned.
inline void copy_into(double* out, jf::Index size, const py::handle& given) {
    const auto values = given.cast<array>();
    if (values.size() != size) {
        throw py::value_error("a function gave " + std::to_string(values.size()) +
                              " numbers where " + std::to_string(size) + " are needed");
    }
    std::copy_n(values.data(), size, out);
}

} // namespace engine
