#pragma once

// The table of claims. docs/paper.md gives the rule by which each is judged.

#include "cloud.hpp"
#include "findings.hpp"
#include "manifold.hpp"
#include "markdown.hpp"

#include <jeffreys/core/box.hpp>
#include <jeffreys/geometry/corners.hpp>
#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/io/npy.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>
#include <string>
#include <utility>

namespace paper {

inline std::string chain_verdict(const manifold& run) {
    const auto& rhat = run.summary.at("max_rhat");
    return (run.summary.at("converged") ? "converged" : "**not converged**") +
           (rhat.is_number() ? ", R-hat " + fixed(rhat, 3) : "") + ", ESS " +
           fixed(run.summary.at("min_ess"), 0);
}

inline std::string judged(finding found, const manifold& run) {
    return to_string(found) + (run.summary.at("converged") ? "" : ", tentatively");
}

class claims_page {
public:
    explicit claims_page(const std::filesystem::path& folder) : folder_(folder) {
        networks();
        ones();
        deep("sda", "SdA");
        deep("dbn", "DBN");
        variants();
    }

    std::string text() const { return out_.str(); }

private:
    manifold open(const std::string& name) const { return manifold(folder_ / "runs" / name); }

    void start_claims(const std::string& title) {
        start_table(out_, title.c_str(), {"claim", "published", "ours", "chain", "holds"});
    }

    void claim(const std::string& words, const std::string& published, const std::string& ours,
               const manifold& run, finding found) {
        put_row(out_, {words, published, ours, chain_verdict(run), judged(found, run)});
    }

    void networks() {
        start_table(out_, "The deep networks",
                    {"network", "test squared error", "SVM test error, published", "ours",
                     "C, gamma", "holds"});
        for (const auto& [name, published] : {std::pair{"sda", 1.28}, {"dbn", 1.5}}) {
            const auto test = read_json(folder_ / "models" / (std::string(name) + ".json"));
            const jf::estimate percent = estimate_in(test, "svm_percent");
            put_row(out_, {name, with_error(estimate_in(test, "squared_error")),
                           fixed(published, 2) + '%',
                           fixed(percent.value, 2) + " ± " + fixed(percent.error, 2) + '%',
                           fixed(test.at("svm_cost"), 0) + ", " + fixed(test.at("svm_gamma"), 3),
                           to_string(above(percent, published) == finding::yes ? finding::no
                                                                               : finding::yes)});
        }
    }

    void hyperball(const std::string& words, const manifold& run, double published) {
        const jf::Index dimension = run.codes.rows.cols();
        const jf::estimate ratio = estimate_in(run.summary, "width_ratio");
        const bool round = classify_shape(run.widths, dimension) == jf::manifold_shape::hyperball;
        claim(words, "width ratio " + fixed(published, 2),
              with_error(ratio) + "; first width over last " +
                  fixed(run.widths.widths[0] / run.widths.widths[dimension - 1], 1),
              run,
              !round                            ? finding::no
              : agrees(ratio, published, 0.005) ? finding::yes
                                                : finding::in_kind);
    }

    /// The points lie further out than the samples, and no fewer of them are outermost.
    struct boundary_test {
        boundary_test(const manifold& run, const cloud& points)
            : ratio(radius_ratio(run.samples, points)), outermost(run.percent_outermost(points)),
              control(run.control_percent()) {}

        finding found() const {
            const jf::estimate excess{outermost.value - control.value,
                                      std::hypot(outermost.error, control.error)};
            return below(excess, 0) == finding::yes ? finding::no : below(ratio, 1);
        }
        std::string shares() const {
            return with_error(outermost) + "% against " + with_error(control) + '%';
        }
        std::string text() const {
            return "radius ratio " + with_error(ratio) + "; outermost " + shares();
        }

        jf::estimate ratio;
        jf::estimate outermost;
        jf::estimate control;
    };

    void boundary(const std::string& words, const manifold& run, const boundary_test& test) {
        claim(words, "by eye", test.text(), run, test.found());
    }

    void ones() {
        const manifold run = open("ones");
        start_claims("Ones, by the paper's protocol");
        hyperball("a hyperball", run, 1.17);
        boundary("the data lie on the boundary", run, {run, run.data()});
        boundary("so do the eigen-images", run, {run, run.eigen_images()});
        const jf::estimate arc = arc_share(run.data());
        claim("the ones lie on an arc", "by eye",
              "a parabola explains " + with_error(arc) + " of the second axis; of the samples', " +
                  with_error(arc_share(run.samples)),
              run, above(arc, 0.5));
        for (const std::string instrument : {"slice", "geodesic"}) {
            jf::vector shares(seeds);
            for (jf::Index i = 0; i < seeds; ++i) {
                const jf::matrix widths = jf::read_npy(folder_ / "runs" / seed_name(i) /
                                                       "geometry" / (instrument + "_widths.npy"))
                                              .values;
                shares[i] = widths.minCoeff() / widths.maxCoeff();
            }
            const jf::estimate spread = spread_of(shares);
            const jf::estimate mean{spread.value, spread.error / std::sqrt(seeds)};
            put_row(out_, {instrument + "s find no thin direction", "by eye",
                           "least width over greatest " + with_error(mean), "the five seeds below",
                           to_string(above(mean, 0.1))});
        }
    }

    void deep(const std::string& name, const std::string& title) {
        const manifold reduced = open(name + "3");
        for (const bool unbounded : {true, false}) {
            const manifold run = open(unbounded ? name : name + "_region");
            start_claims(title + (unbounded ? ", unbounded" : ", in the region of the data"));
            hyperball("a hyperball", run, 1.03);
            const cloud data = run.data();
            const boundary_test digits(run, data);
            boundary("the data lie on the boundary", run, digits);
            if (name == "dbn") {
                claim("the samples' radius is less than the digits'", "about 2/3",
                      with_error(digits.ratio), run, as_far_under_one(digits.ratio, 2.0 / 3, 0.1));
            }
            boundary("the eigen-images lie on the boundary", run, {run, run.eigen_images()});
            top_layer(run);
            const cloud corners = run.decoded({jf::corners(jf::unbounded(run.codes.rows.cols()))});
            const jf::estimate inside = radius_ratio(corners, data, run.samples);
            claim("the corners lie inside the digits", "by eye",
                  "their radius over the digits' " + with_error(inside), run, below(inside, 1));
            reduction(run, reduced, name == "sda");
            if (unbounded) {
                protocol(open(name + "_protocol"), run);
            }
        }
    }

    void top_layer(const manifold& run) {
        const auto squashed = [](const cloud& codes) {
            return cloud{0.5 + 0.5 * (codes.rows.array() / 2).tanh(), codes.walkers};
        };
        const jf::estimate ratio = radius_ratio(squashed(run.codes), squashed(run.data_codes()));
        claim("at the top layer the samples lie outside the data", "by eye",
              "radius ratio " + with_error(ratio), run, above(ratio, 1));
    }

    void reduction(const manifold& run, const manifold& reduced, bool only_in_two_axes) {
        const boundary_test whole(run, reduced.samples);
        const jf::estimate ratio = radius_ratio_in_two_axes(run.on_principal_axes(run.samples),
                                                            run.on_principal_axes(reduced.samples));
        const finding elsewhere_too =
            whole.found() == finding::yes ? finding::in_kind : finding::yes;
        put_row(out_,
                {std::string("the 3-dimensional manifold lies on the boundary") +
                     (only_in_two_axes ? ", in two axes only" : ""),
                 "by eye", whole.text() + "; radius ratio in two axes " + with_error(ratio),
                 chain_verdict(run) + "; its own " + chain_verdict(reduced),
                 judged(only_in_two_axes ? std::min(below(ratio, 1), elsewhere_too) : whole.found(),
                        run)});
    }

    /// How far out the paper's sampler has come, by the mean of log10 |theta| over its walkers.
    void protocol(const manifold& run, const manifold& settled) {
        const auto radius = [](const cloud& codes, jf::Index first_tenth, jf::Index tenths) {
            const jf::Index steps = codes.steps();
            const auto part = codes.rows.middleRows(first_tenth * steps / 10 * codes.walkers,
                                                    tenths * steps / 10 * codes.walkers);
            return codes.mean_of(part.rowwise().norm().array().log10());
        };
        const jf::estimate last = radius(run.codes, 9, 1);
        const jf::estimate truth = radius(settled.codes, 0, 10);
        const jf::estimate halfway = radius(run.codes, 4, 1);
        const jf::estimate rise{last.value - halfway.value, std::hypot(last.error, halfway.error)};
        const bool arrived =
            agrees({last.value, std::hypot(last.error, truth.error)}, truth.value, 0);
        put_row(out_, {"the paper's sampler has settled, here after " +
                           fixed(run.summary.at("steps"), 0) + " steps",
                       "assumed after 50000",
                       "mean log10 radius of the code " + with_error(halfway) + " halfway and " +
                           with_error(last) + " at the end, against " + with_error(truth) +
                           "; width ratio " + with_error(estimate_in(run.summary, "width_ratio")),
                       chain_verdict(run),
                       above(rise, 0) == finding::yes           ? "**still drifting**"
                       : arrived && run.summary.at("converged") ? "yes"
                                                                : "**not yet**"});
    }

    void variants() {
        start_table(out_, "Other networks of ones",
                    {"network", "width ratio", "radius ratio", "outermost data against samples",
                     "chain", "hyperball", "data on the boundary"});
        const auto put = [&](const std::string& words, const std::string& name) {
            const manifold run = open(name);
            const boundary_test test(run, run.data());
            const jf::estimate ratio = estimate_in(run.summary, "width_ratio");
            const bool round =
                classify_shape(run.widths, run.codes.rows.cols()) == jf::manifold_shape::hyperball;
            put_row(out_, {words, with_error(ratio), with_error(test.ratio), test.shares(),
                           chain_verdict(run), to_string(round ? finding::yes : finding::no),
                           to_string(test.found())});
            return jf::vector{{ratio.value, test.ratio.value}};
        };
        jf::matrix ratios(seeds, 2);
        for (jf::Index i = 0; i < seeds; ++i) {
            ratios.row(i) = put("seed " + std::to_string(i + 1), seed_name(i));
        }
        put_row(out_, {"their mean and standard deviation", with_error(spread_of(ratios.col(0))),
                       with_error(spread_of(ratios.col(1))), "", "", "", ""});
        put("dropout 0.2", "dropout");
        put("weight decay 0.001", "decay");
        put("standardised inputs", "whitened");
        put("pixels squeezed into 0.25 to 0.75", "squeezed");
        if (exists(folder_ / "runs/fashion/summary.json")) {
            put("Fashion-MNIST's sneakers", "fashion");
        }
    }

    static constexpr jf::Index seeds = 5;
    static std::string seed_name(jf::Index i) { return "seed" + std::to_string(i + 1); }

    std::filesystem::path folder_;
    std::ostringstream out_;
};

} // namespace paper
