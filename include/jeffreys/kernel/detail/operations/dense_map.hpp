#pragma once

#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/kernel/detail/dot_rows.hpp>
#include <jeffreys/kernel/detail/operations/operands.hpp>

#include <numeric>
#include <vector>

namespace jeffreys::detail {

/// A matrix, as the products read it. Passes in either precision read the same weights.
template <class Stored>
class dense_map {
public:
    static constexpr bool costly = true;

    explicit dense_map(const matrix_of<Stored>& given)
        : units(given.rows()), inputs(given.cols()), rows_(padded(units) + 1, inputs),
          counting_(padded(units)) {
        copy_block<Stored>({given.data(), inputs}, units, inputs, rows_.write());
        std::iota(counting_.begin(), counting_.end(), Index{0});
    }

    /// One unit a row. Row `units` is zero, to pad lists with.
    row_span<const Stored> weight() const { return rows_.read(); }

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        dot_rows(weight(), counting_, in.rows[0], in.count, padded(inputs), out);
    }

    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        combine_rows(weight(), {units}, cotangents, in.count, padded(inputs), to[0].rows,
                     static_cast<Scalar>(to[0].add ? 1 : 0));
    }

    Index units;
    Index inputs;

private:
    padded_rows<Stored> rows_;
    std::vector<Index> counting_;
};

} // namespace jeffreys::detail
