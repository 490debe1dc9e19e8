#pragma once

#include <jeffreys/io/table.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <algorithm>
#include <locale>
#include <numeric>

namespace jeffreys::detail {

struct regression_data {
    std::vector<std::string> input_names;
    std::vector<std::string> target_names;
    matrix inputs;
    matrix targets;
    matrix test_inputs;
    matrix test_targets; ///< No rows if TEST has none.
};

/// A name without what programs change in it: R makes "dose..mg." of "Dose (mg)".
inline std::string bare_name(std::string name) {
    std::erase_if(name, [](char letter) {
        return letter == ' ' || std::ispunct(letter, std::locale::classic());
    });
    return name;
}

/// For each of TRAIN's names, the column of TEST that has it, or else TEST's width. Exact names go
/// first, and columns that share a name are paired in order.
inline std::vector<Index> columns_by_name(const table& train, const table& test) {
    const Index none = test.values.cols();
    std::vector<Index> columns(train.names.size(), none);
    std::vector<bool> taken(test.names.size());
    for (const bool exact : {true, false}) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            for (std::size_t j = 0; j < taken.size() && columns[i] == none; ++j) {
                if (!taken[j] && (exact ? train.names[i] == test.names[j]
                                        : same_name(train.names[i], test.names[j]))) {
                    columns[i] = static_cast<Index>(j);
                    taken[j] = true;
                }
            }
        }
    }
    return columns;
}

/// TEST's column for each input of TRAIN, then for each target if it has them all. Names decide
/// where both tables have them; otherwise positions do.
inline std::vector<Index> match_columns(const table& train, const table& test, Index inputs,
                                        const std::string& path, std::ostream* notices) {
    std::vector<Index> columns;
    if (train.has_header && test.has_header) {
        columns = columns_by_name(train, test);
        for (const std::string& name : train.names) {
            const auto copies = std::ranges::count(test.names, name);
            require(copies <= std::ranges::count(train.names, name), path, " has ", copies,
                    " columns named '", name, "'; give each column a name of its own");
        }
        const auto absent = std::ranges::find(columns, test.values.cols()) - columns.begin();
        if (absent >= inputs) {
            if (absent < train.values.cols() && test.values.cols() > inputs) {
                say(notices, "warning: ", path, " has no column '", train.names[absent],
                    "', so the predictions are not scored");
            }
            columns.resize(absent < train.values.cols() ? inputs : absent);
            return columns;
        }
        require(std::ranges::count(columns, test.values.cols()) == train.values.cols(), path,
                " has no column '", train.names[absent],
                "'; give it every input of the training table, under the same name");
        for (std::size_t j = 0; j < std::min(test.names.size(), train.names.size()); ++j) {
            const auto alike = [&](const std::string& name) {
                return same_name(bare_name(name), bare_name(test.names[j]));
            };
            require(alike(train.names[j]) || std::ranges::none_of(train.names, alike), path,
                    " has its columns in another order, and spells '", test.names[j],
                    "' otherwise; give them the names of the training table");
        }
    }
    if ((train.has_header || test.has_header) && train.names != test.names) {
        say(notices, "warning: the columns of ", path,
            " cannot be matched by name with those of the training table, so they are taken in "
            "order");
    }
    require(test.values.cols() == inputs || test.values.cols() == train.values.cols(), path,
            " has ", test.values.cols(), " columns; give it the ", inputs, " inputs, or all ",
            train.values.cols(), " columns of the training table");
    columns.resize(test.names.size());
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
}

inline regression_data read_regression_data(const std::string& train_path,
                                            const std::string& test_path, Index targets,
                                            std::optional<bool> header, std::ostream* notices) {
    const auto read = [&](const std::string& path, const table_options& options) {
        table found = read_table(path, options);
        for (const std::string& note : found.notes) {
            say(notices, path, ": ", note);
        }
        return found;
    };
    const table train = read(train_path, {.numeric_header = header});
    const Index inputs = train.values.cols() - targets;
    require(inputs > 0, train_path, " has ", train.values.cols(), " columns, so --targets ",
            targets, " leaves no input; put the inputs first and the targets last");
    require(train.values.rows() > 1, train_path, " has one row; give at least two");
    const table test =
        read(test_path, {.decimal_commas = train.decimal_commas && inputs == 1,
                         .numeric_header = header,
                         .wanted = train.has_header ? train.names : std::vector<std::string>()});
    const auto columns = match_columns(train, test, inputs, test_path, notices);
    matrix ordered(test.values.rows(), std::ssize(columns));
    for (Index j = 0; j < ordered.cols(); ++j) {
        ordered.col(j) = test.values.col(columns[j]);
    }
    return {{train.names.begin(), train.names.begin() + inputs},
            {train.names.begin() + inputs, train.names.end()},
            train.values.leftCols(inputs),
            train.values.rightCols(targets),
            ordered.leftCols(inputs),
            ordered.cols() > inputs ? matrix(ordered.rightCols(targets)) : matrix(0, targets)};
}

} // namespace jeffreys::detail
