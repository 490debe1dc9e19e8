#pragma once

// Sums of products, in which no operand repeats a letter.

#include <jeffreys/io/detail/onnx/operators/products.hpp>

#include <string>

namespace jeffreys::detail::onnx {

/// A tensor with a letter for each axis.
struct lettered {
    traced tensor;
    std::string letters;

    bool has(char letter) const { return letters.find(letter) != letters.npos; }

    /// With its axes in this order, and a size of 1 for the letters that it lacks.
    traced arranged(const std::string& wanted) const {
        index_list order;
        tensor_shape shape;
        for (const char letter : wanted) {
            if (has(letter)) {
                order.push_back(static_cast<Index>(letters.find(letter)));
            }
            shape.push_back(has(letter) ? tensor.shape[order.back()] : 1);
        }
        return reshaped(transposed(tensor, order), shape);
    }
};

/// The axes of "..." get the last of these marks, which sort before every letter.
inline std::string without_dots(std::string term, Index axes) {
    constexpr std::string_view marks = "0123456789:;<=>?";
    if (const auto dots = term.find("..."); dots != term.npos) {
        term.replace(dots, 3, marks.substr(most_axes - std::clamp<Index>(axes, 0, most_axes)));
    }
    return term;
}

/// Sums over the letters that are not kept.
inline lettered summed(const algebra& math, const lettered& x, const std::string& kept) {
    tensor_shape ones = x.tensor.shape;
    tensor_shape shape;
    std::string letters;
    for (std::size_t k = 0; k < ones.size(); ++k) {
        if (kept.find(x.letters[k]) == kept.npos) {
            ones[k] = 1;
        } else {
            shape.push_back(ones[k]);
            letters += x.letters[k];
        }
    }
    return {reshaped(ones == x.tensor.shape ? x.tensor : math.sum_to(x.tensor, ones), shape),
            letters};
}

/// Each letter is kept, or is in both.
inline lettered contracted(const algebra& math, const lettered& a, const lettered& b,
                           const std::string& kept) {
    std::string batch;
    std::string rows;
    std::string inner;
    std::string columns;
    for (const char letter : a.letters) {
        (!b.has(letter) ? rows : kept.find(letter) == kept.npos ? inner : batch) += letter;
    }
    for (const char letter : b.letters) {
        columns.append(a.has(letter) ? 0 : 1, letter);
    }
    const traced left = a.arranged(batch + rows + inner);
    const traced right = b.arranged(batch + inner + columns);
    const auto as_matrices = [&](const traced& x, Index split) {
        tensor_shape shape(x.shape.begin(), x.shape.begin() + std::ssize(batch));
        shape.push_back(entries_between(x.shape, std::ssize(batch), split));
        shape.push_back(entries_between(x.shape, split, rank_of(x)));
        return reshaped(x, shape);
    };
    const Index rows_end = std::ssize(batch + rows);
    const Index inner_end = std::ssize(batch + inner);
    const traced result =
        matrix_product(math, as_matrices(left, rows_end), as_matrices(right, inner_end));
    tensor_shape shape(result.shape.begin(), result.shape.end() - 2);
    shape.insert(shape.end(), left.shape.begin() + std::ssize(batch),
                 left.shape.begin() + rows_end);
    shape.insert(shape.end(), right.shape.begin() + inner_end, right.shape.end());
    return {reshaped(result, shape), batch + rows + columns};
}

inline traced einsum(call& c) {
    std::string equation(c.has("equation") ? c.site.attributes.at("equation").words : "");
    std::erase(equation, ' ');
    const auto arrow = equation.find("->");
    std::istringstream terms(equation.substr(0, arrow));
    std::vector<lettered> operands;
    std::map<char, int> uses;
    Index dotted = 0;
    for (Index k = 0; k == 0 || k < c.count(); ++k) {
        std::string term;
        std::getline(terms, term, ',');
        const Index axes = rank_of(c[k]) + 3 - std::ssize(term);
        dotted = std::max(dotted, term.find("...") == term.npos ? 0 : axes);
        term = without_dots(term, axes);
        require(std::ssize(term) == rank_of(c[k]) &&
                    std::set(term.begin(), term.end()).size() == term.size(),
                "its equation needs a different letter for each axis of an input");
        for (const char letter : term) {
            ++uses[letter];
        }
        operands.push_back({c[k], term});
    }
    std::string wanted;
    for (const auto& [letter, count] : uses) {
        wanted.append(count == 1 || letter < 'A' ? 1 : 0, letter);
    }
    wanted = arrow == equation.npos ? wanted : without_dots(equation.substr(arrow + 2), dotted);
    lettered result = operands[0];
    for (std::size_t k = 1; k < operands.size(); ++k) {
        std::string kept = wanted;
        for (std::size_t later = k + 1; later < operands.size(); ++later) {
            kept += operands[later].letters;
        }
        result = contracted(c, summed(c, result, kept + operands[k].letters),
                            summed(c, operands[k], kept + result.letters), kept);
    }
    return summed(c, result, wanted).arranged(wanted);
}

} // namespace jeffreys::detail::onnx
