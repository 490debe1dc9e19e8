#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/io/safetensors.hpp>

#include <filesystem>

namespace jeffreys {

/// Stores widths with their axes as `folder/widths.safetensors`.
void write_widths(const std::filesystem::path& folder, const manifold_widths& widths);

manifold_widths read_widths(const std::filesystem::path& folder);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/widths_file.ipp>
#endif
