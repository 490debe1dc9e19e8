#pragma once

#include <jeffreys/kernel/detail/operations/tap_products.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace jeffreys::detail {

/// The first gradient makes a transposed copy of the weights, so that both passes have lanes along
/// their results.
template <real Stored>
class convolution {
public:
    static constexpr bool costly = true;

    /// `sparse_back` says that many of the derivatives by the result are zero, as before a ReLU.
    convolution(tap_products<Stored> products, Index input_units, bool sparse_back)
        : products_(std::move(products)), input_units_(input_units), sparse_back_(sparse_back) {}

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        products_.apply(in.rows[0], in.count, {out}, *in.work);
    }

    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        std::call_once(back_->made, [this] {
            const interruption_scope whole(false);
            back_->products.emplace(products_.transposed(input_units_, sparse_back_));
        });
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
        back_->products->apply(cotangents, in.count, to[0], *in.work);
    }

private:
    struct transpose {
        std::once_flag made;
        std::optional<tap_products<Stored>> products;
    };

    tap_products<Stored> products_;
    Index input_units_;
    bool sparse_back_;
    std::unique_ptr<transpose> back_ = std::make_unique<transpose>();
};

} // namespace jeffreys::detail
