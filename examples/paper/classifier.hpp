#pragma once

// How well a network's codes tell the digits apart, by LIBSVM (Chang and Lin 2011).

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/data.hpp>
#include <jeffreys/io/model_file.hpp>

#include <libsvm/svm.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

namespace paper {

namespace jf = jeffreys;

/// Labelled codes in LIBSVM's form: each row is (index from 1, value) pairs, ended by index -1.
class labelled_codes {
public:
    labelled_codes(const jf::matrix& codes, jf::vector labels) : labels_(std::move(labels)) {
        nodes_.reserve(codes.size() + codes.rows());
        for (const auto code : codes.rowwise()) {
            for (int j = 0; j < codes.cols(); ++j) {
                nodes_.push_back({j + 1, code[j]});
            }
            nodes_.push_back({-1, 0});
            rows_.push_back(&nodes_.back() - codes.cols());
        }
    }
    labelled_codes(const labelled_codes&) = delete;
    labelled_codes& operator=(const labelled_codes&) = delete;
    ~labelled_codes() = default;

    svm_problem problem() { return {static_cast<int>(rows_.size()), labels_.data(), rows_.data()}; }

    double error_rate(const svm_model& model) const {
        double wrong = 0;
        for (jf::Index i = 0; i < labels_.size(); ++i) {
            wrong += svm_predict(&model, rows_[i]) != labels_[i] ? 1 : 0;
        }
        return wrong / static_cast<double>(labels_.size());
    }

private:
    jf::vector labels_;
    std::vector<svm_node> nodes_;
    std::vector<svm_node*> rows_;
};

struct svm_trial {
    double cost;
    double gamma;
    double validation_error = 1;
    std::shared_ptr<svm_model> model{}; // it points into the training codes

    void fit(labelled_codes& training, const labelled_codes& validation) {
        svm_parameter settings{};
        settings.svm_type = C_SVC;
        settings.kernel_type = RBF;
        settings.gamma = gamma;
        settings.C = cost;
        settings.cache_size = 500; // MB
        settings.eps = 1e-3;
        settings.shrinking = 1;
        const svm_problem problem = training.problem();
        model = {svm_train(&problem, &settings),
                 [](svm_model* fitted) { svm_free_and_destroy_model(&fitted); }};
        validation_error = validation.error_rate(*model);
    }
};

/// Fits on the first five sixths of `data`, as the network was, and chooses C and gamma on the
/// rest. Only the chosen machine sees `test`. Each coordinate of the code is standardised.
inline nlohmann::json test_network(const jf::model& network, const jf::data_set& data,
                                   const jf::data_set& test) {
    if (!network.encoder) {
        jf::detail::refuse("the model has no encoder; give one that `jeffreys train` wrote");
    }
    const jf::matrix codes = network.encoder->outputs(data.read(data.rows()));
    const jf::matrix test_images = test.read(test.rows());
    const jf::matrix test_codes = network.encoder->outputs(test_images);
    const jf::Index held_out = data.size() / 6;
    const jf::Index used = data.size() - held_out;
    const Eigen::RowVectorXd mean = codes.topRows(used).colwise().mean();
    const jf::vector scales =
        (codes.topRows(used).rowwise() - mean).cwiseAbs2().colwise().mean().array().rsqrt();
    const auto standardised = [&](const jf::matrix& some) -> jf::matrix {
        return (some.rowwise() - mean) * scales.asDiagonal();
    };
    labelled_codes training(standardised(codes.topRows(used)), data.labels().head(used));
    const labelled_codes validation(standardised(codes.bottomRows(held_out)),
                                    data.labels().tail(held_out));

    std::vector<svm_trial> trials;
    for (const double cost : {3.0, 30.0}) {
        for (const double width : {0.5, 1.0, 2.0}) {
            trials.push_back({cost, width / static_cast<double>(codes.cols())});
        }
    }
    svm_set_print_string_function([](const char* /*chatter*/) {});
    jf::openmp_executor().run(std::ssize(trials), [&](jf::Index i, jf::Index /*worker*/) {
        trials[i].fit(training, validation);
    });
    const svm_trial& best = *std::ranges::min_element(trials, {}, &svm_trial::validation_error);

    const auto count = static_cast<double>(test.size());
    const double wrong =
        labelled_codes(standardised(test_codes), test.labels()).error_rate(*best.model);
    const Eigen::ArrayXd squares =
        (network.decoder.outputs(test_codes) - test_images).rowwise().squaredNorm();
    return {{"format_version", 1},
            {"svm_cost", best.cost},
            {"svm_gamma", best.gamma},
            {"svm_validation_percent", 100 * best.validation_error},
            {"svm_percent", 100 * wrong},
            {"svm_percent_error", 100 * std::sqrt(wrong * (1 - wrong) / count)},
            {"squared_error", squares.mean()},
            {"squared_error_error", std::sqrt((squares - squares.mean()).square().sum()) / count}};
}

} // namespace paper
