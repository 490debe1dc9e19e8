#pragma once

#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/detail/unrecorded_folder.hpp>

#include <boost/crc.hpp>

#include <algorithm>
#include <sstream>

namespace jeffreys::detail {

/// A heading with the version and the kind of job, and then a stamp and a name on each line.
inline constexpr const char* record_name = ".jeffreys-written";
inline constexpr const char* record_heading = "jeffreys-written 1 ";
inline constexpr const char* any_contents = "*"; // the stamp of a run's file that grows

/// Removes a file or folder of the library's own, now and at the end of its life.
struct scratch_path {
    explicit scratch_path(std::filesystem::path where) : path(std::move(where)) {
        remove_all(path);
    }
    scratch_path(const scratch_path&) = delete;
    scratch_path& operator=(const scratch_path&) = delete;
    ~scratch_path() {
        std::error_code ignored;
        remove_all(path, ignored);
    }

    std::filesystem::path path;
};

inline bool is_taken(const std::filesystem::path& path) { return exists(symlink_status(path)); }

/// A name must fit on a line of the record, and lie inside the folder.
inline bool is_recordable(const std::string& name) {
    return !name.empty() && !name.starts_with('/') && name.find('\n') == name.npos &&
           text('/', name, '/').find("/../") == name.npos;
}

JEFFREYS_INLINE void require_distinct(const std::filesystem::path& output,
                                      const path_list& others) {
    std::error_code absent;
    const auto resolved = [&](const auto& path) {
        return weakly_canonical(absolute(path), absent);
    };
    for (const auto& other : others) {
        require(other.empty() ||
                    !(equivalent(output, other, absent) || resolved(output) == resolved(other)),
                output.string(),
                " is given for two purposes: this job would replace a file that it also reads or "
                "writes; move that file, or write elsewhere");
    }
}

JEFFREYS_INLINE std::string claim_file(const std::filesystem::path& path, bool overwrite,
                                       const path_list& others) {
    require_distinct(path, others);
    const replacement_file trial(path);
    const auto parent = canonical(absolute(path).parent_path());
    for (const auto& folder : {parent, parent.parent_path()}) { // as for geometry/spectrum.npy
        require(!output_folder(folder).needs((parent / path.filename()).lexically_relative(folder)),
                path.string(), " belongs to the job in ", folder.string(), "; choose another name");
    }
    require(overwrite || !is_taken(path), path.string(),
            " exists; choose another name, or add --overwrite to replace it");
    return stamp_of(path);
}

JEFFREYS_INLINE void require_unchanged(const std::filesystem::path& path,
                                       const std::string& stamp) {
    const std::string now = stamp_of(path);
    require(now.empty() || now == stamp, path.string(),
            " has appeared or changed since this job began; move it, and run the job again (with "
            "--resume, if it has a checkpoint)");
}

JEFFREYS_INLINE std::string stamp_of(const std::filesystem::path& path) {
    if (!is_regular_file(symlink_status(path))) {
        return {};
    }
    constexpr Index block = Index{1} << 20;
    const input_file file(path);
    const Index size = file.size();
    boost::crc_32_type crc;
    for (Index first = 0; first < size; first += std::max(block, size / 32)) { // at most 33 MB
        const std::string bytes = file.read(first, std::min(block, size - first));
        crc.process_bytes(bytes.data(), bytes.size());
    }
    return text(size, '-', crc.checksum());
}

JEFFREYS_INLINE output_folder::record output_folder::load() const {
    record contents;
    const auto path = folder_ / record_name;
    if (!exists(path)) {
        const unrecorded_folder found(folder_);
        contents.kind = found.kind;
        for (const std::string& name : found.names) {
            if (const std::string stamp = stamp_of(folder_ / name); !stamp.empty()) {
                contents.stamps.emplace(name, name == "blobs.npy" ? any_contents : stamp);
            }
        }
        return contents;
    }
    std::istringstream lines(read_file(path, Index{1} << 24));
    std::getline(lines, contents.kind);
    const auto check = [&](bool condition) {
        require(condition, path.string(),
                " is damaged, or of a later format than version 1; remove it, or update jeffreys");
    };
    check(contents.kind.starts_with(record_heading));
    contents.kind.erase(0, std::string_view(record_heading).size());
    for (std::string stamp, name; std::getline(lines >> stamp, name);) {
        check(name.starts_with(' ') && is_recordable(name.erase(0, 1)));
        contents.stamps.emplace(name, stamp);
    }
    return contents;
}

JEFFREYS_INLINE void output_folder::store(const record& contents) const {
    std::string lines = record_heading + contents.kind + '\n';
    for (const auto& [name, stamp] : contents.stamps) {
        lines += text(stamp, ' ', name, '\n');
    }
    replace_file(folder_ / record_name, lines);
}

JEFFREYS_INLINE bool output_folder::holds(const record& contents, const std::string& name) const {
    const auto [first, last] = contents.stamps.equal_range(name);
    const auto has = [&, from = first, to = last](const std::string& stamp) {
        return std::any_of(from, to, [&](const auto& entry) { return entry.second == stamp; });
    };
    if (contents.kind == "run" &&
        (has(any_contents) || std::ranges::count(reserved_names, name) > 0)) {
        return is_regular_file(folder_ / name) && holds_run(folder_) && !is_foreign(folder_, name);
    }
    return first != last && has(stamp_of(folder_ / name));
}

JEFFREYS_INLINE std::set<std::string> output_folder::written(const record& contents) const {
    std::set<std::string> names(reserved_names.begin(), reserved_names.end());
    for (const auto& entry : contents.stamps) {
        names.insert(entry.first);
    }
    std::erase_if(names, [&](const std::string& name) { return !holds(contents, name); });
    return names;
}

JEFFREYS_INLINE std::set<std::string> output_folder::written() const { return written(load()); }

JEFFREYS_INLINE bool output_folder::needs(const std::string& name) const {
    if (is_taken(folder_ / name)) {
        return name == record_name || holds(load(), name);
    }
    return std::ranges::count(reserved_names, name) > 0 && holds_run(folder_);
}

JEFFREYS_INLINE void output_folder::require_free(const std::string& name) const {
    require(is_recordable(name), "a job cannot write ", in_quotes(name), " in ", folder_.string(),
            "; give a name inside the folder, with no line break");
    const auto path = folder_ / name;
    require_distinct(path, inputs_);
    const auto parent = std::filesystem::path(name).parent_path();
    const bool blocked =
        !parent.empty() && is_taken(folder_ / parent) && !is_directory(folder_ / parent);
    require(!blocked && (!is_taken(path) || holds(load(), name)), folder_.string(), " holds ",
            blocked ? parent.string() : name,
            ", which is not as a job wrote it, and this job needs the name; move the file, or "
            "choose another folder");
}

JEFFREYS_INLINE void output_folder::claim(const std::string& kind,
                                          const std::vector<std::string>& names, bool overwrite,
                                          const char* advice) const {
    const record earlier = load();
    const auto replaced = written(earlier);
    if (!replaced.empty()) {
        require(earlier.kind.empty() || earlier.kind == kind, folder_.string(), " holds a ",
                escaped(earlier.kind), ", which a ", kind, " would replace; choose another folder");
        require(overwrite, folder_.string(), " already holds a ", kind, "; ", advice,
                "replace it (--overwrite) or choose another folder");
    }
    for (const std::string& name : replaced) {
        require_distinct(folder_ / name, inputs_);
    }
    for (const std::string& name : names) {
        require_free(name);
    }
}

JEFFREYS_INLINE void output_folder::begin(const std::string& kind,
                                          const std::vector<std::string>& growing) const {
    remove_if([](const std::string& /*name*/) { return true; });
    record fresh{kind, {}};
    for (const std::string& name : growing) {
        fresh.stamps.emplace(name, any_contents);
    }
    store(fresh);
}

JEFFREYS_INLINE void output_folder::write(const std::string& name, const file_writer& save) const {
    const interruption_scope unbroken(false);
    require_free(name);
    record contents = load();
    const auto path = folder_ / name;
    std::error_code failure;
    create_directories(path.parent_path(), failure);
    require(!failure, "cannot write in ", path.parent_path().string(), ": ", failure.message());
    const scratch_path fresh(hidden_beside(path, "new"));
    save(fresh.path);
    // Both the old file and the new are on record, since a crash may leave either.
    contents.stamps.erase(name);
    for (const std::string& stamp : {stamp_of(path), stamp_of(fresh.path)}) {
        if (!stamp.empty()) {
            contents.stamps.emplace(name, stamp);
        }
    }
    store(contents);
    rename(fresh.path, path);
}

JEFFREYS_INLINE void output_folder::write_array(const std::string& name, const matrix_view& values,
                                                const std::vector<Index>& shape) const {
    write(name, [&](const std::filesystem::path& path) { write_npy(path, values, shape); });
}

JEFFREYS_INLINE void output_folder::write_report(const file_writer& draw) const {
    const scratch_path drawn(folder_ / ".jeffreys-drawing");
    create_directory(drawn.path);
    draw(drawn.path);
    std::set<std::string> names; // sorted, so the page follows its figures
    for (const auto& entry : std::filesystem::recursive_directory_iterator(drawn.path)) {
        if (entry.is_regular_file()) {
            require_free(*names.insert(entry.path().lexically_relative(drawn.path)).first);
        }
    }
    remove_if([](const std::string& name) {
        return name == "report.html" || name.starts_with("figures/");
    });
    for (const std::string& name : names) {
        write(name, [&](const std::filesystem::path& path) { copy_file(drawn.path / name, path); });
    }
}

JEFFREYS_INLINE void
output_folder::remove_if(const std::function<bool(const std::string&)>& unwanted) const {
    const interruption_scope unbroken(false);
    record contents = load();
    record chosen = contents;
    std::erase_if(chosen.stamps, [&](const auto& entry) { return !unwanted(entry.first); });
    std::vector<std::string> names;
    for (const std::string& name : written(chosen)) {
        if (unwanted(name)) {
            require_distinct(folder_ / name, inputs_);
            names.push_back(name);
        }
    }
    if (names.empty()) {
        return;
    }
    store(contents); // an unrecorded folder is known by files that are about to go
    // A summary must not outlive what it describes, and the checkpoint marks the rest as a run's.
    std::ranges::sort(names, {}, [](const std::string& name) {
        return name == summary_name ? 0 : name == checkpoint_name ? 2 : 1;
    });
    for (const std::string& name : names) {
        std::filesystem::remove(folder_ / name);
        if (name.find('/') != name.npos) {
            ::rmdir((folder_ / name).parent_path().c_str()); // if it is empty
        }
        contents.stamps.erase(name);
    }
    store(contents);
}

} // namespace jeffreys::detail
