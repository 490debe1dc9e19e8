#pragma once

// The rule on what a job may replace or remove: never one of its inputs, and in a folder only what
// a job has written there and nobody has changed since.

#include <jeffreys/core/types.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace jeffreys::detail {

using path_list = std::vector<std::filesystem::path>;
using file_writer = std::function<void(const std::filesystem::path&)>;

/// Refuses an output that is one of `others` under any name.
void require_distinct(const std::filesystem::path& output, const path_list& others);

/// For an output that the user names: refuses one that cannot be written, that exists unasked, that
/// is one of `others`, or that is part of a job's folder. Returns the stamp of what may be
/// replaced.
std::string claim_file(const std::filesystem::path& path, bool overwrite, const path_list& others);

/// At the end of the work: refuses a file other than the one that was claimed.
void require_unchanged(const std::filesystem::path& path, const std::string& stamp);

/// A file's size and a checksum, which a copy keeps. Empty unless it is a regular file.
std::string stamp_of(const std::filesystem::path& path);

/// A folder that jobs share with the user, and its record of what they wrote. Names are relative
/// to the folder. The record is on disk alone, so several of these may stand for one folder.
class output_folder {
public:
    explicit output_folder(std::filesystem::path folder, path_list inputs = {})
        : folder_(std::move(folder)), inputs_(std::move(inputs)) {}

    const std::filesystem::path& path() const { return folder_; }

    /// The files that are as a job left them.
    std::set<std::string> written() const;

    /// Whether the file is one of those, or one that the folder's run is yet to write.
    bool needs(const std::string& name) const;

    /// Refuses a name that the user's file has, or an input.
    void require_free(const std::string& name) const;

    /// Refuses a new job of this kind, which writes `names`, unless they are free and any earlier
    /// job is of its kind and is to be overwritten. `advice` starts the mend for one that is not.
    void claim(const std::string& kind, const std::vector<std::string>& names, bool overwrite,
               const char* advice = "") const;

    /// Removes an earlier job, after `claim`. The new one changes the `growing` files in place.
    void begin(const std::string& kind, const std::vector<std::string>& growing = {}) const;

    /// `save` writes a file to the path that it is given, which is then recorded and renamed.
    void write(const std::string& name, const file_writer& save) const;
    void write_array(const std::string& name, const matrix_view& values,
                     const std::vector<Index>& shape = {}) const;

    /// Lets `draw` fill an empty folder, whose files then replace the report and its figures.
    void write_report(const file_writer& draw) const;

    void remove_if(const std::function<bool(const std::string&)>& unwanted) const;
    void remove(const std::string& name) const {
        remove_if([&](const std::string& other) { return other == name; });
    }

private:
    struct record {
        std::string kind;
        std::multimap<std::string, std::string> stamps; // by name
    };

    record load() const;
    void store(const record& contents) const;
    bool holds(const record& contents, const std::string& name) const;
    std::set<std::string> written(const record& contents) const;

    std::filesystem::path folder_;
    path_list inputs_;
};

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/outputs.ipp>
#endif
