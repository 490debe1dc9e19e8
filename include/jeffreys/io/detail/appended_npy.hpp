#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/npy_header.hpp>
#include <jeffreys/io/npy.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// A float64 npy file that grows along its first axis. The header is rewritten only after the rows
/// that it counts, so a reader always finds whole rows. A power cut may keep the header alone, so
/// only the rows up to the last `sync` are sure.
class appended_npy {
public:
    /// Keeps the first shape[0] rows of the file; with none to keep, starts it anew.
    appended_npy(std::filesystem::path path, std::vector<Index> shape)
        : path_(std::move(path)), shape_(std::move(shape)), file_(open_for(path_, shape_)),
          header_bytes_(std::ssize(npy_header(shape_))) {
        check(file_.number >= 0);
        write_at(0, npy_header(shape_));
        check(::ftruncate(file_.number, end()) == 0);
    }

    Index waiting_bytes() const { return std::ssize(waiting_); }

    void append(const vector_view& row) {
        waiting_.append(reinterpret_cast<const char*>(row.data()), sizeof(double) * row.size());
        ++waiting_rows_;
    }

    void flush() {
        if (waiting_rows_ > 0) {
            write_at(end(), waiting_);
            shape_[0] += std::exchange(waiting_rows_, 0);
            waiting_.clear();
            write_at(0, npy_header(shape_));
        }
    }

    /// Returns once the rows are on the disk itself.
    void sync() {
        flush();
        check(::fsync(file_.number) == 0);
    }

    /// Refuses a file that lacks some of these rows.
    static void require_rows(const std::filesystem::path& path, const std::vector<Index>& shape) {
        const npy_reader stored = open_whole_rows(path);
        const input_file file(path);
        const auto& found = stored.shape();
        const std::string header = npy_header(read_npy_layout(file).shape);
        require(found.size() == shape.size() && found[0] >= shape[0] &&
                    std::equal(shape.begin() + 1, shape.end(), found.begin() + 1) &&
                    file.start(std::ssize(header)) == header,
                path.string(), " has the shape ", shape_text(found), ", and the checkpoint needs ",
                shape_text(shape), " as the run wrote it; restore the file, or start a new run");
    }

private:
    static int open_for(const std::filesystem::path& path, const std::vector<Index>& shape) {
        if (shape[0] == 0) {
            replace_file(path, npy_header(shape));
        }
        return ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    }

    Index end() const { return header_bytes_ + product(shape_) * Index{sizeof(double)}; }

    void write_at(Index offset, std::string_view bytes) const {
        while (!bytes.empty()) {
            const auto written = ::pwrite(file_.number, bytes.data(), bytes.size(), offset);
            check(written >= 0 || errno == EINTR);
            offset += std::max<Index>(written, 0);
            bytes.remove_prefix(static_cast<std::size_t>(std::max<Index>(written, 0)));
        }
    }

    void check(bool succeeded) const {
        if (!succeeded) {
            const auto reason = system_reason();
            throw error(
                text("cannot write ", path_.string(), ": ", reason, "; mend that, and resume"));
        }
    }

    std::filesystem::path path_;
    std::vector<Index> shape_;
    descriptor file_;
    Index header_bytes_;
    std::string waiting_;
    Index waiting_rows_ = 0;
};

} // namespace jeffreys::detail
