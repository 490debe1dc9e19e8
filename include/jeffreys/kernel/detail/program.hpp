#pragma once

// A decoder as the kernel runs it: a flat list of steps. A dense network is the list in which every
// operation is a matrix, and it compiles no other.

#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/operations/dense_map.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace jeffreys::detail {

/// function(map(inputs) + bias). Copies share the weights.
template <real Stored, class Map>
struct step {
    /// `row_norms` has the length of the weights into each unit.
    step(Map operation, std::vector<Index> earlier, const vector& biases, const vector& row_norms,
         activation unit)
        : map(std::make_shared<const Map>(std::move(operation))), inputs(std::move(earlier)),
          units(biases.size()), width(padded(units)), function(unit) {
        padded_rows<Stored> rows(2, units);
        copy_block<double>({biases.data(), 0}, 1, units, rows.write());
        copy_block<double>({row_norms.data(), 0}, 1, units, rows.write().from(1));
        constants_ = std::make_shared<const padded_rows<Stored>>(std::move(rows));
    }

    const Stored* bias() const { return (*constants_)[0]; }
    const Stored* row_norms() const { return (*constants_)[1]; }

    /// Calls action with the operation in its own type.
    template <std::copy_constructible Action>
    decltype(auto) visit(const Action& action) const {
        if constexpr (operation<Map>) {
            return action(*map);
        } else {
            return std::visit(action, *map);
        }
    }

    /// Null if the operation is another.
    const dense_map<Stored>* dense() const {
        if constexpr (operation<Map>) {
            return map.get();
        } else {
            return std::get_if<dense_map<Stored>>(map.get());
        }
    }

    Index memo_size() const {
        return visit([]<operation One>([[maybe_unused]] const One& one) -> Index {
            if constexpr (nonlinear_operation<One>) {
                return one.memo_size();
            }
            return 0;
        });
    }

    bool is_curved() const {
        return visit([]<operation One>(const One&) { return curved_operation<One>; });
    }

    bool is_costly() const {
        return visit([]<operation One>(const One&) { return requires { One::costly; }; });
    }

    /// The values before the bias, at several points.
    template <real Scalar>
    void values(const operands<Scalar>& in, row_span<Scalar> out) const {
        visit([&]<operation One>(const One& one) {
            if constexpr (nonlinear_operation<One>) {
                one.values(in, out);
            } else {
                one.forward(in, out);
            }
        });
    }

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        visit([&](const operation auto& one) { one.forward(in, out); });
    }

    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        visit([&](const operation auto& one) { one.backward(in, cotangents, to); });
    }

    /// Of rounding noise in the tangents, before the row norms, from that after each earlier step.
    template <real Scalar>
    double variance(const operands<Scalar>& in, const std::vector<double>& earlier) const {
        const std::array given{earlier[inputs.front()], earlier[inputs.back()]};
        return visit([&]<operation One>([[maybe_unused]] const One& one) {
            if constexpr (curved_operation<One>) {
                return one.variance(in, given);
            }
            return std::max(given[0], given[1]);
        });
    }

    std::shared_ptr<const Map> map;
    std::vector<Index> inputs; ///< One or two earlier steps; none for the first.
    Index units;
    Index width; ///< units, padded
    activation function;

private:
    std::shared_ptr<const padded_rows<Stored>> constants_;
};

/// What follows from a step's place in the list.
struct step_role {
    Index slot = 0;          ///< The buffer that is its own until its last use.
    bool cut = true;         ///< All that comes later depends on the code through this step alone.
    bool bends = false;      ///< Its activation has a second derivative.
    bool kept = false;       ///< The reverse pass reads its tangents.
    bool after_bend = false; ///< Its operation or something before it has a second derivative.
    std::array<bool, 2> shared{}; ///< In the reverse pass, another use has written to this input.
};

/// The first step is dense and alone reads the code. Passes take it in double, for its sums cancel
/// far from the origin. The last is the output, and every other is used.
template <class Stored, class Map>
struct program {
    using stored = Stored;

    explicit program(std::vector<step<Stored, Map>> list)
        : steps(std::move(list)), roles(steps.size()), first(*steps[0].dense()),
          last(std::ssize(steps) - 1), dimension(first.inputs), outputs(steps.back().units) {
        std::vector<Index> last_use(steps.size(), last + 1);
        for (Index k = last, earliest = last; k >= 0; --k) {
            roles[k].cut = earliest >= k;
            roles[k].bends = has_bend(steps[k].function);
            roles[k].kept = roles[k].kept || roles[k].bends || k == last;
            for (std::size_t i = 0; const Index input : steps[k].inputs) {
                roles[k].shared[i++] = last_use[input] <= last;
                last_use[input] = last_use[input] <= last ? last_use[input] : k;
                roles[input].kept = roles[input].kept || steps[k].is_curved();
                earliest = std::min(earliest, input);
            }
        }
        std::vector<Index> busy_until;
        for (Index k = 0; k <= last; ++k) {
            roles[k].after_bend = steps[k].is_curved();
            for (const Index input : steps[k].inputs) {
                roles[k].after_bend |= roles[input].after_bend || roles[input].bends;
            }
            roles[k].slot = std::ranges::find_if(busy_until, [&](Index end) { return end < k; }) -
                            busy_until.begin();
            busy_until.resize(std::max(std::ssize(busy_until), roles[k].slot + 1));
            busy_until[roles[k].slot] = last_use[k];
            total_width += steps[k].width;
            const auto [type, exponent] = steps[k].function;
            undoes_saturation = undoes_saturation || type == log_unit ||
                                (type == power_unit && exponent < 1 && roles[k].cut);
            is_dense_chain = is_dense_chain && steps[k].dense() != nullptr;
        }
        widest = widest_up_to(last);
    }
    program(const program&) = delete;

    Index widest_up_to(Index end) const {
        return std::max_element(steps.begin(), steps.begin() + end + 1,
                                [](const auto& a, const auto& b) { return a.width < b.width; })
            ->width;
    }

    /// The last cut before the first product with weights, if a curved operation precedes it; else
    /// 0. A normalisation there all but cancels the tangent along the code, and is cheap in double.
    Index precise_end() const {
        Index end = 0;
        bool curved = false;
        for (Index k = 1; k <= last && !undoes_saturation; ++k) {
            curved = curved || steps[k].is_curved();
            if (steps[k].is_costly()) {
                return end;
            }
            end = roles[k].cut && curved ? k : end;
        }
        return 0;
    }

    /// The steps up to a cut, ending in another function.
    std::shared_ptr<const program> up_to(Index cut, activation function) const {
        std::vector list(steps.begin(), steps.begin() + cut + 1);
        list.back().function = function;
        return std::make_shared<const program>(std::move(list));
    }

    std::vector<step<Stored, Map>> steps;
    std::vector<step_role> roles;
    const dense_map<Stored>& first;
    Index last;
    Index dimension;
    Index outputs;
    Index widest = 0;
    Index total_width = 0;
    bool is_dense_chain = true;
    /// A logarithm or a root can make tiny tangents large again. A basis that was chosen by their
    /// sizes before it would then lose them.
    bool undoes_saturation = false;
};

template <class Program>
concept step_program = requires(const Program& net) {
    []<class Stored, class Map>(const program<Stored, Map>&) {}(net);
};

} // namespace jeffreys::detail
