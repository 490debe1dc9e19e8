#pragma once

#include <jeffreys/io/table.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <algorithm>
#include <numeric>
#include <set>

namespace jeffreys::detail {

struct regression_data {
    std::vector<std::string> input_names;
    std::vector<std::string> target_names;
    matrix inputs;
    matrix targets;
    matrix test_inputs;
    matrix test_targets; ///< No rows if TEST has none.
};

/// TEST's column for each input of TRAIN, then for each target if it has them all. Names decide
/// where both tables have them; otherwise positions do.
inline std::vector<Index> match_columns(const table& train, const table& test, Index inputs,
                                        const std::string& path, std::ostream* notices) {
    const auto distinct = [](const table& one) {
        return one.has_header &&
               std::set(one.names.begin(), one.names.end()).size() == one.names.size();
    };
    std::vector<Index> columns;
    if (distinct(train) && distinct(test)) {
        for (const std::string& name : train.names) {
            auto found = std::ranges::find(test.names, name);
            if (found == test.names.end()) {
                found = std::ranges::find_if(test.names, [&](const std::string& other) {
                    return same_name(name, other) && std::ranges::count(train.names, other) == 0;
                });
            }
            columns.push_back(found - test.names.begin());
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
