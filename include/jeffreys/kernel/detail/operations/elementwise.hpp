#pragma once

#include <jeffreys/kernel/detail/operations/operands.hpp>

#include <array>

namespace jeffreys::detail {

/// Each of `count` rows, times `scales`.
template <real Stored, real Scalar>
void scale_into(row_span<const Scalar> rows, Index count, const Stored* scales, Index width,
                sink<Scalar> to) {
    for (Index c = 0; c < count; ++c) {
        const Scalar* const from = rows[c];
        Scalar* const out = to.rows[c];
        for (Index i = 0; i < width; i += lanes<Scalar>) {
            store(out + i, multiply_add<Scalar>(load_as<Scalar>(scales + i), load(from + i),
                                                to.add ? load(out + i) : pack<Scalar>{}));
        }
    }
}

/// A padded row of constants.
template <real Stored>
padded_rows<Stored> row_of(const vector& values) {
    padded_rows<Stored> row(1, values.size());
    copy_block<double>({values.data(), 0}, 1, values.size(), row.write());
    return row;
}

/// Each unit times a constant of its own.
template <real Stored>
class scaling {
public:
    explicit scaling(const vector& scales)
        : scales_(row_of<Stored>(scales)), width_(padded(scales.size())) {}

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        scale_into<Stored, Scalar>(in.rows[0], in.count, scales_[0], width_, {out});
    }

    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        scale_into(cotangents, in.count, scales_[0], width_, to[0]);
    }

private:
    padded_rows<Stored> scales_;
    Index width_;
};

/// Two inputs, unit by unit: a gate, or a square.
class elementwise_product {
public:
    explicit elementwise_product(Index units) : units_(units), width_(padded(units)) {}

    static Index memo_size() { return 0; }

    template <real Scalar>
    void values(const operands<Scalar>& in, row_span<Scalar> out) const {
        for (Index p = 0; p < in.count; ++p) {
            scale_into<Scalar, Scalar>(in.rows[0].from(p), 1, in.rows[1][p], width_, {out.from(p)});
        }
    }

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        scale_into<Scalar, Scalar>(in.rows[0], in.count, in.values[1], width_, {out});
        scale_into<Scalar, Scalar>(in.rows[1], in.count, in.values[0], width_, {out, true});
    }

    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        const Index last = in.count - 1;
        for (const int input : {0, 1}) {
            scale_into(cotangents, in.count, in.values[1 - input], width_, to[input]);
            for (Index c = 0; c < last; ++c) {
                scale_into<Scalar, Scalar>(cotangents.from(c), 1, in.rows[1 - input][c], width_,
                                           {to[input].rows.from(last), true});
            }
        }
    }

    void add_curvature(const operands<double>& in, double* out) const {
        for (Index i = 0; i < units_; ++i) {
            out[i] += 2 * in.rows[0][0][i] * in.rows[1][0][i];
        }
    }

    template <real Scalar>
    double variance(const operands<Scalar>& in, std::array<double, 2> variances) const {
        return (variances[0] * dot(in.values[1], in.values[1], width_) +
                variances[1] * dot(in.values[0], in.values[0], width_)) /
               static_cast<double>(units_);
    }

private:
    Index units_;
    Index width_;
};

} // namespace jeffreys::detail
