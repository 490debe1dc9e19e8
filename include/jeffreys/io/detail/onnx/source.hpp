#pragma once

#include <jeffreys/io/detail/onnx/flatten.hpp>
#include <jeffreys/io/detail/onnx/wire_reader.hpp>

#include <boost/crc.hpp>

#include <charconv>
#include <filesystem>

namespace jeffreys::detail::onnx {

inline void refuse_if_pointer(std::string_view start, const std::string& what) {
    require(!start.starts_with("version https://git-lfs"), what,
            " is a Git LFS pointer, not the data itself; fetch that with git lfs pull");
}

/// A model's file, and the files of its external weights.
class source {
public:
    explicit source(std::filesystem::path file)
        : path(std::move(file)), bytes(read_file(path, most_bytes)) {
        refuse_if_pointer(bytes, "it");
        try {
            parsed = model_reader().read(bytes);
        } catch (const protozero::exception&) {
            refuse("it is truncated, or is no ONNX file; copy or export it again");
        }
        require(parsed.opset > 0 && !parsed.main.outputs.empty(),
                "it lacks a graph or an opset, so it is truncated or is no ONNX file; copy or "
                "export it again");
        flatten(parsed);
    }
    source(const source&) = delete;
    source& operator=(const source&) = delete;

    /// The model's own first. Refuses if they are too large together.
    std::vector<std::filesystem::path> files() const {
        std::vector<std::filesystem::path> all{path};
        name_set seen;
        Index total = std::ssize(bytes);
        for (const auto& tensor : parsed.tensors) {
            if (tensor->external && seen.insert(location_of(*tensor)).second) {
                total += input_file(all.emplace_back(external_path(*tensor))).size();
                require(total <= most_bytes, "with its external weights it passes the limit of ",
                        most_bytes, " bytes; export the decoder alone");
            }
        }
        return all;
    }

    std::string checksum() const {
        constexpr Index block = Index{1} << 20;
        boost::crc_32_type crc;
        crc.process_bytes(bytes.data(), bytes.size());
        const auto all = files();
        for (std::size_t k = 1; k < all.size(); ++k) {
            const input_file file(all[k]);
            for (Index done = 0, size = file.size(); done < size; done += block) {
                const std::string part = file.read(done, std::min(block, size - done));
                crc.process_bytes(part.data(), part.size());
            }
        }
        return std::to_string(crc.checksum());
    }

    std::string external_bytes(const stored_tensor& tensor, Index length) const {
        const input_file file(external_path(tensor));
        const std::string what = "its weights' file " + in_quotes(location_of(tensor));
        refuse_if_pointer(file.start(32), what);
        const Index offset = count_in(tensor, "offset", 0);
        require(count_in(tensor, "length", length) == length, "the length of ",
                in_quotes(tensor.name), " does not fit its shape; export the model again");
        require(offset <= file.size() - length, what, " is truncated; copy it again");
        return file.read(offset, length);
    }

    const std::filesystem::path path;
    const std::string bytes;
    model parsed;

private:
    static std::string location_of(const stored_tensor& tensor) {
        return tensor.place.contains("location") ? tensor.place.at("location") : "";
    }

    static Index count_in(const stored_tensor& tensor, const char* key, Index count) {
        if (const auto found = tensor.place.find(key); found != tensor.place.end()) {
            const char* const end = found->second.data() + found->second.size();
            const auto [stop, fault] = std::from_chars(found->second.data(), end, count);
            require(stop == end && fault == std::errc() && count >= 0, "the ", key, " of ",
                    in_quotes(tensor.name), " is no count of bytes; export the model again");
        }
        return count;
    }

    /// Links may lead only into the model's folder, or beside the file that the model is itself a
    /// link to, as in Hugging Face's cache.
    std::filesystem::path external_path(const stored_tensor& tensor) const {
        namespace fs = std::filesystem;
        const std::string location = location_of(tensor);
        const auto require_inside = [&](bool inside) {
            require(inside, "its weights' file ", in_quotes(location),
                    " lies outside the model's folder; put the file itself there, or export the "
                    "model as one file");
        };
        const auto stays = [](const fs::path& relative) {
            return !relative.empty() && relative.is_relative() && *relative.begin() != "..";
        };
        const fs::path relative = fs::path(location).lexically_normal();
        require_inside(stays(relative) && location.find('\0') == location.npos);
        std::error_code fault;
        const fs::path folder = fs::canonical(fs::absolute(path).parent_path(), fault);
        const fs::path real_folder = fs::canonical(path, fault).parent_path();
        for (const fs::path& base : {folder, real_folder}) {
            fs::path real = fs::canonical(base / relative, fault);
            if (!fault && fs::is_regular_file(real, fault)) {
                require_inside(stays(real.lexically_relative(base)) ||
                               real.parent_path() == real_folder);
                return real;
            }
        }
        refuse("its weights' file ", in_quotes(location),
               " is missing; put it in the model's folder, under that name");
    }
};

} // namespace jeffreys::detail::onnx
