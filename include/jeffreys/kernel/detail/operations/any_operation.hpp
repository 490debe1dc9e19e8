#pragma once

#include <jeffreys/kernel/detail/operations/convolution.hpp>
#include <jeffreys/kernel/detail/operations/dense_map.hpp>
#include <jeffreys/kernel/detail/operations/elementwise.hpp>
#include <jeffreys/kernel/detail/operations/maximum.hpp>
#include <jeffreys/kernel/detail/operations/mixing.hpp>
#include <jeffreys/kernel/detail/operations/normalisation.hpp>

#include <variant>

namespace jeffreys::detail {

template <real Stored>
using any_operation =
    std::variant<dense_map<Stored>, convolution<Stored>, mixing<Stored>, scaling<Stored>,
                 elementwise_product, normalisation<Stored>, maximum>;

} // namespace jeffreys::detail
