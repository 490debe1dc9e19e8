#pragma once

#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace jeffreys {

/// Examples, one a row: a matrix, or a `data_set`, which is read only as far as it is needed.
class example_set {
public:
    example_set(matrix examples)
        : name("the data"), size(examples.rows()), width(examples.cols()),
          read([all = std::make_shared<const matrix>(std::move(examples))](
                   std::span<const Index> chosen) {
              matrix part(std::ssize(chosen), all->cols());
              for (Index i = 0; const Index row : chosen) {
                  part.row(i++) = all->row(row);
              }
              detail::require(part.allFinite(), "the data hold a NaN or an infinity; remove it");
              return part;
          }) {}

    template <class Data>
        requires requires(const Data& data) { data.has_labels(); }
    example_set(Data data)
        : name(data.path().string()), size(data.size()), width(data.width()),
          has_labels(data.has_labels()), files(data.files()) {
        const auto shared = std::make_shared<const Data>(std::move(data));
        read = [shared](std::span<const Index> chosen) { return shared->read(chosen); };
        labels = [shared] { return shared->labels(); };
    }

    std::string name;
    Index size;
    Index width;
    bool has_labels = false;
    std::vector<std::filesystem::path> files; ///< That they are read from.
    std::function<matrix(std::span<const Index>)> read;
    std::function<vector()> labels = []() -> vector { detail::refuse("the data have no labels"); };
};

/// Which examples a job uses. By default, those of the class that it expects, if they have labels.
struct label_choice {
    std::optional<int> only{};
    bool all = false;
};

namespace detail {

/// The label that was chosen, if any, and the rows that have it.
inline std::pair<std::optional<int>, std::vector<Index>>
chosen_rows(const example_set& data, const label_choice& choice, std::optional<int> expected) {
    const auto label = choice.only || choice.all || !data.has_labels ? choice.only : expected;
    const vector labels = label ? data.labels() : vector();
    std::vector<Index> rows;
    for (Index row = 0; row < data.size; ++row) {
        if (!label || labels[row] == *label) {
            rows.push_back(row);
        }
    }
    return {label, rows};
}

/// The codes of these rows, a block at a time.
inline matrix encode_rows(const network<float>& encoder, const example_set& data,
                          std::span<const Index> rows, const executor_view& runner) {
    matrix codes(std::ssize(rows), encoder.output_size());
    for_row_blocks(runner, codes.rows(), data.width, [&](Index first, Index count) {
        codes.middleRows(first, count) = encoder.outputs(data.read(rows.subspan(first, count)));
    });
    require(codes.allFinite(), data.name,
            " has values so large that the encoder overflows; rescale them");
    return codes;
}

} // namespace detail

} // namespace jeffreys
