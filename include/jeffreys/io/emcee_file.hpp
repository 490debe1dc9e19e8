#pragma once

// Opt-in: link jeffreys::hdf5.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/sampling/state.hpp>

#include <hdf5.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace jeffreys {
namespace detail {

template <std::integral Status>
Status hdf5_checked(Status status) {
    if (status < 0) {
        throw error("HDF5 failed; check that the folder exists, can be written to, and has room");
    }
    return status;
}

class hdf5_object {
public:
    explicit hdf5_object(hid_t opened) : id_(hdf5_checked(opened)) {}
    hdf5_object(const hdf5_object&) = delete;
    hdf5_object& operator=(const hdf5_object&) = delete;
    ~hdf5_object() { H5Idec_ref(id_); }
    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

/// Keeps HDF5 from printing its error stack, since failures become exceptions.
class hdf5_silence {
public:
    hdf5_silence() {
        H5Eget_auto2(H5E_DEFAULT, &printer_, &stream_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    hdf5_silence(const hdf5_silence&) = delete;
    hdf5_silence& operator=(const hdf5_silence&) = delete;
    ~hdf5_silence() { H5Eset_auto2(H5E_DEFAULT, printer_, stream_); }

private:
    H5E_auto2_t printer_ = nullptr;
    void* stream_ = nullptr;
};

inline void write_attribute(hid_t group, const char* name, hid_t type, const void* value) {
    const hdf5_object scalar(H5Screate(H5S_SCALAR));
    const hdf5_object attribute(H5Acreate2(group, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT));
    hdf5_checked(H5Awrite(attribute, type, value));
}

/// The first axis is chunked and unlimited, so that emcee can go on with the chain.
template <std::invocable<Index, Index> Read>
void write_dataset(hid_t group, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                   const Read& read) {
    const auto axes = static_cast<int>(shape.size());
    hsize_t row_bytes = H5Tget_size(type);
    std::for_each(shape.begin() + 1, shape.end(), [&](hsize_t length) { row_bytes *= length; });
    std::vector<hsize_t> block = shape;
    block[0] = std::clamp<hsize_t>((1U << 18U) / row_bytes, 1, std::max<hsize_t>(shape[0], 1));
    std::vector<hsize_t> largest = shape;
    largest[0] = H5S_UNLIMITED;

    const hdf5_object space(H5Screate_simple(axes, shape.data(), largest.data()));
    const hdf5_object layout(H5Pcreate(H5P_DATASET_CREATE));
    hdf5_checked(H5Pset_chunk(layout, axes, block.data()));
    const hdf5_object set(H5Dcreate2(group, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT));
    for (std::vector<hsize_t> first(shape.size()); first[0] < shape[0]; first[0] += block[0]) {
        block[0] = std::min(block[0], shape[0] - first[0]);
        const matrix values = read(static_cast<Index>(first[0]), static_cast<Index>(block[0]));
        const hdf5_object memory(H5Screate_simple(axes, block.data(), nullptr));
        hdf5_checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, block.data(),
                                         nullptr));
        hdf5_checked(H5Dwrite(set, type, memory, space, H5P_DEFAULT, values.data()));
    }
}

template <class Chain>
concept finished_chain = chain_source<Chain> && requires(const Chain& source, Index step) {
    { source.state } -> std::convertible_to<sampler_state>;
    { source.read_blobs(step, step) } -> std::convertible_to<matrix>;
};

template <finished_chain Chain>
void write_emcee_group(hid_t group, const Chain& source) {
    const auto steps = static_cast<hsize_t>(source.steps());
    const auto walkers = static_cast<hsize_t>(source.walkers());
    detail::require(source.state.rungs() > 0,
                    "this chain has no sampler state; write the one that `run` returned");
    const auto blob_size = static_cast<hsize_t>(source.state.walkers.tempered.blobs.cols());
    const auto put = [&](const char* name, std::int64_t value) {
        write_attribute(group, name, H5T_NATIVE_INT64, &value);
    };
    put("nwalkers", source.walkers());
    put("ndim", source.dimension());
    put("iteration", source.steps());
    put("has_blobs", blob_size > 0 ? 1 : 0);
    const hdf5_object string(H5Tcopy(H5T_C_S1));
    hdf5_checked(H5Tset_size(string, H5T_VARIABLE));
    const char* version = "3.1.4"; // of emcee, whose layout this is
    write_attribute(group, "version", string, static_cast<const void*>(&version));

    write_dataset(group, "chain", H5T_NATIVE_DOUBLE,
                  {steps, walkers, static_cast<hsize_t>(source.dimension())},
                  [&](Index first, Index count) { return source.read_steps(first, count); });
    write_dataset(group, "log_prob", H5T_NATIVE_DOUBLE, {steps, walkers},
                  [&](Index first, Index count) { return source.read_log_prob(first, count); });
    // emcee divides this by the stored steps to get each walker's acceptance.
    const vector accepted = source.state.acceptance().row(0) * static_cast<double>(steps);
    write_dataset(group, "accepted", H5T_NATIVE_DOUBLE, {walkers},
                  [&](Index first, Index count) { return matrix(accepted.segment(first, count)); });
    if (blob_size > 0) { // emcee stores a blob of several numbers as one element of an array type
        const hdf5_object blob(blob_size == 1 ? H5Tcopy(H5T_NATIVE_DOUBLE)
                                              : H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &blob_size));
        write_dataset(group, "blobs", blob, {steps, walkers},
                      [&](Index first, Index count) { return source.read_blobs(first, count); });
    }
}

} // namespace detail

/// Writes a chain, from memory or from a run folder, as the HDF5 file of emcee's HDFBackend.
/// The file is renamed into place.
template <detail::finished_chain Chain>
void write_emcee(const std::filesystem::path& path, const Chain& source) {
    detail::require(source.steps() > 0, "cannot write ", path.string(),
                    ": the chain has no kept step");
    const std::string partial = detail::hidden_beside(path, "partial");
    try {
        const detail::hdf5_silence silence;
        const detail::hdf5_object file(
            H5Fcreate(partial.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        const detail::hdf5_object group(
            H5Gcreate2(file, "mcmc", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        detail::write_emcee_group(group, source);
        detail::hdf5_checked(H5Fflush(file, H5F_SCOPE_LOCAL));
    } catch (const error& failure) {
        std::error_code ignored;
        std::filesystem::remove(partial, ignored);
        throw error(detail::text("cannot write ", path.string(), ": ", failure.what()));
    }
    std::filesystem::rename(partial, path);
}

} // namespace jeffreys
