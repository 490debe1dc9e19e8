#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/stored_numbers.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace jeffreys {

struct tensor {
    std::vector<Index> shape;
    matrix values; ///< the last axis as columns and the others as rows; a 1-d tensor is one column
    number_type type = number_type::f64;
};

struct tensor_file {
    std::map<std::string, tensor> tensors;
    std::map<std::string, std::string> metadata;
};

namespace detail {

class safetensors_header;

tensor read_tensor(const safetensors_header& header, const std::string& name);

} // namespace detail

tensor_file read_safetensors(const std::filesystem::path& path);

/// Writes each tensor in its own type, which must be a floating-point one, and renames the file
/// into place. F64 keeps every bit.
void write_safetensors(const std::filesystem::path& path, const tensor_file& file);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/safetensors.ipp>
#endif
