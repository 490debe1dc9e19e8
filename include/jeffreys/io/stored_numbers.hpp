#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys {

/// How a file stores its numbers. In memory they are doubles.
enum class number_type { boolean, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 };

} // namespace jeffreys
