#pragma once

// The IDX format of MNIST: two zero bytes, a type, the number of axes, their lengths, then the
// numbers in C order. Everything is big-endian.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>

#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys {
namespace detail {

inline constexpr Index max_idx_bytes = Index{1} << 28;

/// Reads a file from its start, unpacking it if it is gzipped.
class gzip_stream {
public:
    explicit gzip_stream(const std::filesystem::path& path)
        : file_(path), stream_(gzopen(path.c_str(), "rb"), gzclose) {
        file_.require(stream_ != nullptr, "it cannot be opened; check the path");
    }

    const input_file& file() const { return file_; }

    /// The next `count` bytes, or as many as there are.
    std::string next(Index count) {
        std::string bytes(static_cast<std::size_t>(count), '\0');
        const int got = gzread(stream_.get(), bytes.data(), static_cast<unsigned>(count));
        int status = Z_OK;
        gzerror(stream_.get(), &status);
        file_.require(status == Z_OK, "its gzip data are ",
                      status == Z_BUF_ERROR ? "truncated" : "damaged", "; download it again");
        bytes.resize(static_cast<std::size_t>(got));
        return bytes;
    }

    /// How many bytes are left, counted no further than `most`. None is kept or consumed.
    Index count_left(Index most) {
        const auto start = gztell(stream_.get());
        Index count = 0;
        for (Index got = 1; got > 0 && count < most; count += got) {
            got = std::ssize(next(std::min(most - count, Index{1} << 16)));
        }
        gzseek(stream_.get(), start, SEEK_SET);
        return count;
    }

private:
    input_file file_;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
};

} // namespace detail

/// An IDX file, plain or gzipped, held in memory in its own number type.
class idx_reader {
public:
    explicit idx_reader(const std::filesystem::path& path) : name_(path.string()) {
        detail::gzip_stream stream(path);
        read_header(stream);
        const Index declared = rows() * row_bytes();
        stream.file().require(declared <= detail::max_idx_bytes, "its shape ",
                              detail::shape_text(shape_), " claims ", declared,
                              " bytes, past the limit of 2^28; save the data as npy");
        const Index held = stream.count_left(declared + 1);
        stream.file().require(held <= declared, "it holds more than the ", declared,
                              " bytes that its header declares; download it again");
        stream.file().require(held == declared, "the file is truncated: the shape ",
                              detail::shape_text(shape_), " needs ", declared,
                              " bytes, and it has ", held, "; download it again");
        bytes_ = stream.next(declared);
        stream.file().require(std::ssize(bytes_) == declared, "it changed while it was read");
    }

    const std::vector<Index>& shape() const { return shape_; }
    number_type type() const { return type_; }

    /// The length of the first axis.
    Index rows() const { return shape_[0]; }

    /// `count` entries of the first axis, each flattened into a row.
    matrix read(Index first, Index count) const {
        detail::require(first >= 0 && count >= 0 && count <= rows() - first, name_, ": ", count,
                        " rows from row ", first, " on were asked for, but it has ", rows());
        matrix values = detail::allocate_values(count, width(), name_);
        const std::string_view bytes(bytes_.data() + first * row_bytes(),
                                     static_cast<std::size_t>(count * row_bytes()));
        detail::decode_numbers(bytes, type_, std::endian::big, values.data());
        return values;
    }

private:
    Index width() const { return detail::product(std::span(shape_).subspan(1)); }
    Index row_bytes() const { return width() * detail::bytes_per(type_); }

    void read_header(detail::gzip_stream& stream) {
        using enum number_type;
        constexpr std::string_view codes = "\x08\x09\x0b\x0c\x0d\x0e";
        constexpr std::array types{u8, i8, i16, i32, f32, f64};
        const std::string magic = stream.next(4);
        stream.file().require(magic.size() == 4 && magic[0] == 0 && magic[1] == 0 &&
                                  codes.find(magic[2]) != codes.npos && magic[3] != 0,
                              "it is not an IDX file; give IDX, plain or gzipped, or npy");
        type_ = types[codes.find(magic[2])];
        shape_.resize(static_cast<unsigned char>(magic[3]));
        for (Index& length : shape_) {
            const std::string bytes = stream.next(4);
            stream.file().require(bytes.size() == 4, "its header is truncated; download it again");
            length = static_cast<Index>(detail::decode_number(bytes, u32, std::endian::big));
        }
        detail::check_shape(shape_, name_);
    }

    std::string name_;
    std::vector<Index> shape_;
    number_type type_ = number_type::u8;
    std::string bytes_;
};

} // namespace jeffreys
