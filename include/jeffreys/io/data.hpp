#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/io/idx.hpp>
#include <jeffreys/io/npy.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <system_error>
#include <variant>
#include <vector>

namespace jeffreys {
namespace detail {

/// The file of examples in a folder: its training images, or else its only images or only array.
inline std::filesystem::path find_examples(const std::filesystem::path& folder) {
    std::set<std::string> arrays; // sorted, and without ".gz"
    std::error_code failure;
    for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
        const auto& path = entry.path();
        const std::string name =
            (path.extension() == ".gz" ? path.stem() : path.filename()).string();
        if (!entry.is_directory(failure) && !name.starts_with('.') &&
            (name.find("idx") != name.npos || name.ends_with(".npy"))) {
            arrays.insert(name);
        }
    }
    for (const char* word : {"images", "train"}) {
        const auto lacks = [&](const std::string& name) { return name.find(word) == name.npos; };
        if (!std::ranges::all_of(arrays, lacks)) {
            std::erase_if(arrays, lacks);
        }
    }
    require(arrays.size() == 1, folder.string(), " has ", arrays.empty() ? "no" : "more than one",
            " IDX or npy file of examples; give the file itself, or a folder that has "
            "train-images-idx3-ubyte");
    const auto plain = folder / *arrays.begin();
    return std::filesystem::exists(plain) ? plain : folder / (*arrays.begin() + ".gz");
}

/// The labels beside a file of images: train-labels-idx1-ubyte for train-images-idx3-ubyte.
inline std::optional<std::filesystem::path> find_labels(const std::filesystem::path& images) {
    std::string name = (images.extension() == ".gz" ? images.stem() : images.filename()).string();
    if (name.find("images") == name.npos) {
        return std::nullopt;
    }
    name.replace(name.find("images"), 6, "labels");
    if (const auto axes = name.find("idx"); axes != name.npos && axes + 3 < name.size()) {
        name[axes + 3] = '1';
    }
    for (const char* ending : {"", ".gz"}) {
        if (auto path = images.parent_path() / (name + ending); std::filesystem::exists(path)) {
            return path;
        }
    }
    return std::nullopt;
}

/// An npy or IDX file, told apart by its first bytes.
class array_file {
public:
    explicit array_file(const std::filesystem::path& path) : reader_(open(path)) {}

    const std::vector<Index>& shape() const {
        return *std::visit([](const auto& reader) { return &reader.shape(); }, reader_);
    }

    number_type type() const {
        return std::visit([](const auto& reader) { return reader.type(); }, reader_);
    }

    matrix read(Index first, Index count) const {
        return std::visit([&](const auto& reader) { return reader.read(first, count); }, reader_);
    }

private:
    static std::variant<npy_reader, idx_reader> open(const std::filesystem::path& path) {
        const std::string start = input_file(path).start(6);
        if (start == npy_magic || start.starts_with("PK") || start.starts_with('\x80') ||
            path.extension() == ".npy" || path.stem().extension() == ".npy") {
            return npy_reader(path);
        }
        return idx_reader(path);
    }

    std::variant<npy_reader, idx_reader> reader_;
};

} // namespace detail

/// Examples in an IDX or npy file, or in a folder of such files. The first axis counts them.
/// Unsigned bytes are pixels and are divided by 255, unless all of them are 0 or 1.
class data_set {
public:
    explicit data_set(const std::filesystem::path& path)
        : path_(std::filesystem::is_directory(path) ? detail::find_examples(path) : path),
          examples_(path_) {
        const auto& shape = examples_.shape();
        detail::require(shape.size() >= 2 && detail::product(shape) > 0, path_.string(),
                        " has the shape ", detail::shape_text(shape),
                        "; give an array of examples, one a row");
        detail::require(size() <= max_examples, path_.string(), " has ", size(),
                        " examples, past the limit of 2^24; save fewer");
        for (Index first = 0;
             examples_.type() == number_type::u8 && divisor_ == 1 && first < size();
             first += block()) {
            divisor_ = read_block(first).maxCoeff() > 1 ? 255 : 1;
        }
    }

    /// The file that holds the examples.
    const std::filesystem::path& path() const { return path_; }
    /// That file, and the labels' if there is one.
    std::vector<std::filesystem::path> files() const {
        const auto found = detail::find_labels(path_);
        return found ? std::vector{path_, *found} : std::vector{path_};
    }
    Index size() const { return examples_.shape()[0]; }
    Index width() const { return detail::product(examples_.shape()) / size(); }
    bool has_labels() const { return detail::find_labels(path_).has_value(); }

    /// One for each example, from the file beside the examples'.
    vector labels() const {
        const auto found = detail::find_labels(path_);
        if (!found) {
            detail::refuse(path_.string(), " has no labels; put them beside it, in a file whose "
                                           "name has 'labels' where its own has 'images'");
        }
        const detail::array_file file(*found);
        const auto& shape = file.shape();
        detail::require(!shape.empty() && shape[0] == size() && detail::product(shape) == size(),
                        found->string(), " has the shape ", detail::shape_text(shape), ", but ",
                        path_.string(), " has ", size(), " examples; give one label for each");
        return file.read(0, size());
    }

    /// The numbers of the rows that have this label, or of all rows.
    std::vector<Index> rows(std::optional<int> label = std::nullopt) const {
        std::vector<Index> chosen(static_cast<std::size_t>(size()));
        std::iota(chosen.begin(), chosen.end(), 0);
        if (label) {
            const vector all = labels();
            std::erase_if(chosen, [&](Index row) { return all[row] != *label; });
        }
        return chosen;
    }

    /// The examples in these rows; fastest in rising order.
    matrix read(std::span<const Index> chosen) const {
        matrix values = detail::allocate_values(std::ssize(chosen), width(), path_.string());
        matrix held;
        Index first = 0;
        for (Index i = 0; const Index row : chosen) {
            detail::require(row >= 0 && row < size(), path_.native(), " has no row ", row);
            if (row < first || row >= first + held.rows()) {
                held = read_block(first = row);
            }
            detail::require(held.row(row - first).allFinite(), path_.native(), ": row ", row,
                            " has a NaN or an infinity; remove it");
            values.row(i++) = held.row(row - first) / divisor_;
        }
        return values;
    }

private:
    static constexpr Index max_examples = Index{1} << 24;

    Index block() const { return detail::divide_up(Index{1} << 18, width()); }

    matrix read_block(Index first) const {
        return examples_.read(first, std::min(block(), size() - first));
    }

    std::filesystem::path path_;
    detail::array_file examples_;
    double divisor_ = 1;
};

/// Every example of a data_set, one a row.
inline matrix read_data(const std::filesystem::path& path) {
    const data_set data(path);
    return data.read(data.rows());
}

} // namespace jeffreys
