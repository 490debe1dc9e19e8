#pragma once

// Calls a user's templated equations on the tables of system.hpp.

#include <jeffreys/core/dual.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/model/detail/ode/system.hpp>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace jeffreys::detail {

template <class Model, class Numbers = Eigen::VectorX<dual<1>>>
concept templated_equations = requires(const Model& model, const Numbers& in, Numbers& out) {
    model.prepare(out);
    model.start(in, out);
    model.rates(0.0, in, in, out);
    model.observe(0.0, in, in, out);
};

template <class Model, class Number, ode_lanes Kind>
class dual_system final : public ode_system {
    static constexpr Index width = static_cast<Index>(Kind);
    static constexpr int columns = static_cast<int>(ode_lanes::slopes) - 1;
    using numbers = Eigen::VectorX<Number>;
    using sloped = Eigen::VectorX<dual<columns>>;
    static_assert(width == 1 || sizeof(Number) == width * sizeof(double));

public:
    dual_system(const Model& model, const matrix& constants)
        : ode_system(model.states, Kind, constants.rows()), model_(model),
          k_(constants.rows(), numbers(constants.cols() / width)), y_(states), change_(states),
          seen_(model.observables), probe_(states), response_(states) {
        for (Index pass = 0; pass < passes; ++pass) {
            read(constants.row(pass).data(), k_[pass]);
            model.prepare(k_[pass]);
        }
        vector table(k_[0].size() * width);
        write(k_[0], table.data());
        fixed_k_.resize(k_[0].size());
        hold_values(table.data(), fixed_k_);
    }

    void start(double* state) override {
        for (Index pass = 0; pass < passes; ++pass) {
            call(y_, 0, "start", [&] { model_.start(std::as_const(k_[pass]), y_); });
            write(y_, state + pass * states * width);
        }
    }

    void rates(double time, const double* state, double* change) override {
        each_pass(model_.rates, "rates", time, state, change_, change);
    }

    void observe(double time, const double* state, double* seen) override {
        each_pass(model_.observe, "observe", time, state, seen_, seen);
    }

    void jacobian(double time, const double* state, double* slopes) override {
        for (Index first = 0; first < states; first += columns) {
            const Index count = std::min<Index>(columns, states - first);
            hold_values(state, probe_);
            for (Index j = 0; j < count; ++j) {
                probe_[first + j].tangents[j] = 1;
            }
            call(response_, not_a_number, "rates", [&] {
                model_.rates(time, std::as_const(probe_), std::as_const(fixed_k_), response_);
            });
            for (Index j = 0; j < count; ++j) {
                for (Index i = 0; i < states; ++i) {
                    slopes[(first + j) * states + i] = response_[i].tangents[j];
                }
            }
        }
    }

private:
    static void read(const double* table, numbers& to) {
        for (Index i = 0; i < to.size(); ++i) {
            if constexpr (width == 1) {
                to[i].value = table[i];
            } else {
                std::memcpy(static_cast<void*>(&to[i]), table + i * width, sizeof(Number));
            }
        }
    }

    static void write(const numbers& from, double* table) {
        for (Index i = 0; i < from.size(); ++i) {
            if constexpr (width == 1) {
                table[i] = from[i].value;
            } else {
                std::memcpy(table + i * width, &from[i], sizeof(Number));
            }
        }
    }

    static void hold_values(const double* table, sloped& to) {
        for (Index i = 0; i < to.size(); ++i) {
            to[i] = table[(i + 1) * width - 1];
        }
    }

    template <class Result, std::invocable Function>
    static void call(Result& result, double unwritten, const char* name, const Function& function) {
        const Index size = result.size();
        std::fill_n(result.data(), size, unwritten);
        function();
        require(result.size() == size, "the model's ", name, " gave ", result.size(),
                " numbers, but the model declares ", size);
    }

    template <class Function>
    void each_pass(const Function& function, const char* name, double time, const double* state,
                   numbers& result, double* table) {
        for (Index pass = 0; pass < passes; ++pass) {
            read(state + pass * states * width, y_);
            call(result, not_a_number, name,
                 [&] { function(time, std::as_const(y_), std::as_const(k_[pass]), result); });
            write(result, table + pass * result.size() * width);
        }
    }

    const Model& model_;
    std::vector<numbers> k_;
    numbers y_;
    numbers change_;
    numbers seen_;
    sloped fixed_k_;
    sloped probe_;
    sloped response_;
};

template <templated_equations Model>
class dual_equations final : public ode_equations {
public:
    explicit dual_equations(Model model)
        : ode_equations(model.parameters, model.states, model.observables, model.inputs),
          model_(std::move(model)) {}

    std::unique_ptr<ode_system> bind(ode_lanes kind, const matrix& constants) const override {
        using enum ode_lanes;
        if (kind == value) {
            return std::make_unique<dual_system<Model, dual<0>, value>>(model_, constants);
        }
        if (kind == bend) {
            return std::make_unique<dual_system<Model, dual<1, dual<1>>, bend>>(model_, constants);
        }
        return std::make_unique<dual_system<Model, dual<7>, slopes>>(model_, constants);
    }

private:
    Model model_;
};

} // namespace jeffreys::detail
