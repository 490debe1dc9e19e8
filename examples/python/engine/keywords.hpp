#pragma once

#include "arrays.hpp"

#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <algorithm>
#include <string>

namespace engine {

/// Python's options. One that is missing or None leaves the library's default as it is.
class keywords {
public:
    explicit keywords(py::dict given) : given_(std::move(given)) {}

    bool has(const char* name) const { return given_.contains(name) && !given_[name].is_none(); }

    template <std::movable Value>
    void read(const char* name, Value& value) const {
        try {
            if (has(name)) {
                value = given_[name].cast<Value>();
            }
        } catch (const py::cast_error&) {
            throw py::type_error(std::string(name) + " cannot be " +
                                 std::string(py::repr(given_[name])));
        }
    }

    template <std::default_initializable Value>
    Value get(const char* name) const {
        Value value{};
        read(name, value);
        return value;
    }

    jf::matrix rows(const char* name) const {
        return has(name) ? jf::matrix(rows_of(get<array>(name))) : jf::matrix();
    }

    jf::convergence_criteria criteria() const {
        jf::convergence_criteria wanted;
        read("max_rhat", wanted.max_rhat);
        read("min_ess", wanted.min_ess);
        return wanted;
    }

    template <class Job>
        requires requires(Job job) { job.noise; }
    void read_volume(Job& job) const {
        read("rank", job.rank);
        read("exponent", job.exponent);
        job.region = get<std::string>("region");
        if (has("noise")) {
            const auto name = get<std::string>("noise");
            const auto place = std::ranges::find(jf::noise_names, name);
            if (place == jf::noise_names.end()) {
                throw py::value_error("there is no noise '" + name +
                                      "'; give gaussian, bernoulli or poisson");
            }
            job.noise = static_cast<jf::noise_model>(place - jf::noise_names.begin());
        }
    }

private:
    py::dict given_;
};

} // namespace engine
