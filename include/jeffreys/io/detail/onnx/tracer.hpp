#pragma once

#include <jeffreys/io/detail/onnx/fixed_batch.hpp>
#include <jeffreys/io/detail/onnx/survey.hpp>
#include <jeffreys/io/graph_options.hpp>

namespace jeffreys::detail::onnx {

/// What keeps the nodes between the cuts from running, once for each operator.
inline std::vector<std::string> faults_between(const source& file, const graph_options& cut) {
    std::vector<std::string> faults;
    if (file.parsed.opset < oldest_opset) {
        faults.push_back(text("it has opset ", file.parsed.opset,
                              ", and the oldest that is read is ", oldest_opset,
                              "; convert it with onnx.version_converter, or export it again"));
    }
    name_set kinds;
    for (const node* one : ancestry(file.parsed.main, cut.output, names_in(cut)).nodes) {
        if (std::string fault = fault_of(*one); !fault.empty() && kinds.insert(one->kind).second) {
            faults.push_back(std::move(fault));
        }
    }
    return faults;
}

/// Builds the decoder of one point, between cuts that are settled.
class tracer {
public:
    tracer(const source& file, survey& shapes, const graph_options& cut)
        : file_(file), shapes_(shapes), cut_(cut) {}

    graph decoder(std::vector<std::string>& warnings) const {
        if (const auto faults = faults_between(file_, cut_); !faults.empty()) {
            refuse(faults[0]);
        }
        const value code = shapes_.outline(cut_.input);
        require(is_real(code.type), "the code ", in_quotes(cut_.input), " holds ",
                type_name(code.type), ", not real numbers; name a later tensor with --input");
        const tensor_shape& shape = code.tensor.shape;
        const Index batch = shape.size() < 2 ? 1 : shape[0];
        const Index size = entries_in(shape) / std::max<Index>(batch, 1);
        require(size >= 1 && size <= most_coordinates, "the code ", in_quotes(cut_.input), " has ",
                size, " coordinates, and the limit is ", most_coordinates,
                "; name a narrower tensor with --input");
        return batch == 1 ? built(shape, 1, {}) : without_batch(shape, warnings);
    }

private:
    /// Values for one point are repeated over the batch. `rows` of that batch are kept.
    value fixed_value(const std::string& name, const vector& values, Index batch,
                      Index rows) const {
        const value known = shapes_.outline(name);
        const traced& outline = known.tensor;
        const Index type = known.type;
        const bool batched = batch > 1 && !outline.shape.empty() && outline.shape[0] == batch;
        const tensor_shape shape = batched ? with_size(outline.shape, 0, 1) : outline.shape;
        require(values.size() == entries_in(shape), in_quotes(name), " takes ", entries_in(shape),
                " values, and --fix gave ", values.size(),
                "; give that many, or an npy file of them");
        for (const double number : values) {
            require(std::isfinite(number) && (is_real(type) || number == std::trunc(number)),
                    "--fix gave ", number, " for ", in_quotes(name), ", which holds ",
                    type_name(type), "; give ", is_real(type) ? "finite" : "whole", " numbers");
        }
        const traced single = constant_tensor(shape, values);
        return {batched ? broadcast(single, with_size(shape, 0, rows)) : single, type};
    }

    traced output(interpreter& runner, traced code, Index batch) const {
        for (const auto& [name, values] : cut_.fixed) {
            runner.give(name, fixed_value(name, values, batch, batch > 1 ? code.shape[0] : 1));
        }
        runner.give(cut_.input, {std::move(code), shapes_.outline(cut_.input).type});
        runner.outline_of = [this](const std::string& name) { return shapes_.outline(name); };
        return runner.result(cut_.output).tensor;
    }

    /// That of the type which holds the most weights.
    double weight_rounding() const {
        std::map<Index, Index> counts{{float_type, 0}};
        for (const auto& tensor : file_.parsed.tensors) {
            if (is_real(tensor->type)) {
                counts[tensor->type] += entries_in(tensor->shape);
            }
        }
        const Index type =
            std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
        return type == half_type ? 0x1p-11 : type == bfloat_type ? 0x1p-8 : 0;
    }

    graph built(const tensor_shape& shape, Index batch,
                const std::map<std::string, value>& outlines) const {
        graph_builder build;
        interpreter runner(file_, build);
        if (batch > 1) {
            runner.adjust = batch_remover{batch, outlines};
        }
        const traced last = output(runner, build.code(shape), batch);
        require(!last.is_constant() && last.size() > 0, "the output ", in_quotes(cut_.output),
                " does not change with the code; check --input and --output");
        return build.finish(last, weight_rounding());
    }

    /// The result must give the first and the last row of the whole batch.
    graph without_batch(const tensor_shape& shape, std::vector<std::string>& warnings) const {
        const Index batch = shape[0];
        vector codes(entries_in(shape));
        for (Index i = 0; i < codes.size(); ++i) {
            codes[i] = std::sin(static_cast<double>(1 + i * i));
        }
        graph_builder unused;
        interpreter runner(file_, unused);
        const traced all = output(runner, constant_tensor(shape, codes), batch);
        if (rank_of(all) > 0 && all.shape[0] > 1 &&
            std::ranges::none_of(all.shape, [&](Index size) { return size % batch == 0; })) {
            warnings.push_back(text("the output does not have the first axis of the code ",
                                    shape_text(shape),
                                    ", so that is taken for no batch, and the code has ",
                                    codes.size(), " coordinates"));
            return built(shape, 1, {});
        }
        const vector truths = values_of(all);
        const Index inputs = codes.size() / batch;
        const Index outputs = truths.size() / batch;
        std::string cause = "its rows are not decoded alike and apart";
        try {
            graph single = built(with_size(shape, 0, 1), batch, runner.outlines);
            const auto agrees = [&](Index row) {
                const vector truth = truths.segment(row * outputs, outputs);
                const vector found = single.output(codes.segment(row * inputs, inputs));
                return (found - truth).norm() <= 1e-4 * truth.norm();
            };
            if (single.output_size() == outputs && agrees(0) && agrees(batch - 1)) {
                return single;
            }
        } catch (const input_error& failure) {
            cause = failure.what();
        }
        refuse("the code has the shape ", shape_text(shape),
               ", and one point's decoder cannot be taken from a batch of ", batch, " (",
               cause.substr(0, cause.find("; ")),
               "); export the model with a batch axis of size 1");
    }

    const source& file_;
    survey& shapes_;
    const graph_options& cut_;
};

} // namespace jeffreys::detail::onnx
