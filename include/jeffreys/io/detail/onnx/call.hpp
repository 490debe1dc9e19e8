#pragma once

#include <jeffreys/io/detail/onnx/algebra.hpp>
#include <jeffreys/io/detail/onnx/stored_values.hpp>

namespace jeffreys::detail::onnx {

/// A tensor with its type in the file. All types are held as doubles.
struct value {
    traced tensor{};
    Index type = 0;                 ///< 0 for an input that is left out.
    std::vector<traced> sequence{}; ///< The pieces, if the tensor stands for a list of them.
};

/// Held to a range in which the product of two cannot overflow. It is wider than any axis.
inline Index whole_number(double number) {
    constexpr double most = 0x1p30;
    require(!std::isnan(number), "it has NaN in place of a whole number");
    return static_cast<Index>(std::clamp(number, -most, most));
}

/// What an operator sees of its node.
struct call : algebra {
    const source& file;
    const node& site;
    const std::vector<value>& inputs;
    bool shapes_only;                  ///< The result's values will not be used.
    Index type;                        ///< Of the results; at first that of the first input.
    std::vector<traced> further = {};  ///< The results after the first.
    std::vector<traced> sequence = {}; ///< Of the first result.

    Index opset() const { return file.parsed.opset; }
    Index count() const { return std::ssize(inputs); }
    bool has(Index input) const { return input >= 0 && input < count() && inputs[input].type != 0; }
    bool has(const char* name) const { return site.attributes.contains(name); }

    const traced& operator[](Index input) const {
        require(has(input), "it lacks its input ", input + 1);
        return inputs[input].tensor;
    }

    const traced& with_axes(Index input, Index least) const {
        const traced& x = (*this)[input];
        require(rank_of(x) >= least, "its input ", input + 1, " has fewer than ", least, " axes");
        return x;
    }

    const traced& constant(Index input) const {
        if (!(*this)[input].is_constant()) {
            refuse("its input ", in_quotes(site.inputs[input]),
                   " depends on the code, and must be constant");
        }
        return (*this)[input];
    }

    /// Later opsets move many attributes to inputs, so both are tried. Empty if neither is given.
    std::vector<double> numbers(const char* name, Index input = -1) const {
        if (has(input)) {
            const vector values = values_of(constant(input));
            return {values.data(), values.data() + values.size()};
        }
        return has(name) ? site.attributes.at(name).numbers : std::vector<double>();
    }

    double number(const char* name, double usual, Index input = -1) const {
        const std::vector<double> given = numbers(name, input);
        require(given.size() <= 1, "its ", name, " is not a single number");
        return given.empty() ? (has(name) ? 0 : usual) : given[0]; // proto3 writers omit a zero
    }

    Index integer(const char* name, Index usual, Index input = -1) const {
        return whole_number(number(name, static_cast<double>(usual), input));
    }

    index_list integers(const char* name, Index input = -1) const {
        index_list whole;
        for (const double given : numbers(name, input)) {
            whole.push_back(whole_number(given));
        }
        return whole;
    }

    /// So many, none less than `least`; by default all equal to it.
    index_list sizes(const char* name, Index length, Index least) const {
        const index_list given = integers(name);
        require(given.empty() || (std::ssize(given) == length && std::ranges::min(given) >= least),
                "its ", name, " must be ", length, " numbers of at least ", least);
        return given.empty() ? index_list(length, least) : given;
    }

    /// One of the choices; by default the first.
    std::string_view word(const char* name, std::initializer_list<std::string_view> choices) const {
        const std::string_view given = has(name) ? site.attributes.at(name).words : "";
        if (!given.empty() && !is_one_of(given, choices)) {
            refuse("its ", name, " ", in_quotes(given), " is not supported");
        }
        return given.empty() ? *choices.begin() : given;
    }

    /// Of the first input.
    Index axis(Index usual) const {
        return place_among(integer("axis", usual), rank_of((*this)[0]));
    }

    /// Among so many, each once; by default all.
    index_list axes(Index input, Index rank) const {
        index_list given = integers("axes", input);
        std::vector<bool> seen(rank);
        for (Index& one : given) {
            one = place_among(one, rank);
            require(!seen[one], "it names axis ", one, " twice");
            seen[one] = true;
        }
        return given.empty() ? counting(0, rank) : given;
    }
};

using operator_rule = traced (*)(call&);
using operator_table = std::map<std::string_view, operator_rule>;

} // namespace jeffreys::detail::onnx
