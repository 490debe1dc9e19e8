#pragma once

#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/layer_chain.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/io/detail/other_model_formats.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/detail/stored_check.hpp>
#include <jeffreys/io/detail/stored_layers.hpp>
#include <jeffreys/io/detail/stored_network.hpp>
#include <jeffreys/io/detail/stored_unread.hpp>
#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/io/model_file.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <string_view>
#include <utility>

namespace jeffreys {
namespace detail {

inline constexpr const char* model_format_version = "1";

class model_loader {
public:
    model_loader(const safetensors_header& header, model_options options)
        : header_(header), options_(std::move(options)), layers_(find_layers(header)) {}

    model load() {
        const auto version = metadata_or(header_, "jeffreys.format_version", model_format_version);
        require(version == model_format_version, "it has model format ", in_quotes(version),
                ", and this version reads ", model_format_version, "; update jeffreys");
        model loaded{load_network("decoder", options_.decoder, options_.activations)};
        load_encoder(loaded);
        load_codes(loaded);
        if (const auto list = metadata_or(header_, "box"); !list.empty()) {
            loaded.bounds = parse_box(list, loaded.decoder.input_size());
        }
        if (const auto label = metadata_or(header_, "jeffreys.label"); !label.empty()) {
            const double number = parse_real(label);
            require(std::abs(number) < 1e9 && number == std::floor(number), "its label ",
                    in_quotes(label), " is not a whole number; remove it from the metadata");
            loaded.label = static_cast<int>(number);
        }
        warn_of_unused_norms(loaded);
        warn_of_tensors_beside(loaded);
        return loaded;
    }

private:
    network<float> load_network(const std::string& role, const std::string& names,
                                const std::string& functions) {
        auto listed = names.empty() ? metadata_or(header_, role + ".layers") : names;
        listed = listed.empty() ? role : listed;
        const auto stored = select_layers(layers_, listed, role);
        check_layers(header_, stored);
        const unread_tensors unread(header_, layers_, stored, split_list(listed), role);
        const auto refuse_unread = [&] {
            require(unread.inside.empty(), "the ", role,
                    " has tensors that are not read: ", quoted_names(unread.inside),
                    ". If they are dense layers or batch normalisations, name every layer with --",
                    role, unread_mend(unread.inside));
        };
        const bool verified = options_.check && stored_check::is_in(header_, role);
        if (!verified) {
            refuse_unread();
        }
        check_chain(header_, stored, role);
        const auto placed = place_activations(
            stored, functions.empty() ? metadata_or(header_, role + ".activations") : functions,
            role);
        require(verified || placed.doubt.empty(), placed.doubt);
        auto loaded = read_network(header_, stored, placed.functions);
        if (!verified) {
            beside_.insert(unread.beside.begin(), unread.beside.end());
        } else if (const stored_check check(header_, loaded, stored, role); !check.is_exact()) {
            refuse_unread();
            require(placed.doubt.empty(), placed.doubt);
            check.enforce();
        }
        for (const auto& layer : stored) {
            used_.insert(layer.name);
            if (!verified) {
                unverified_.emplace(layer.parent(), layer.outputs());
            }
        }
        return loaded;
    }

    /// An encoder is loaded only if flags or metadata speak of it.
    void load_encoder(model& loaded) {
        const bool asked = !options_.encoder.empty() || !options_.encoder_activations.empty();
        if (!asked && metadata_or(header_, "encoder.activations").empty()) {
            return;
        }
        auto encoder = load_network("encoder", options_.encoder, options_.encoder_activations);
        const auto& decoder = loaded.decoder;
        if (encoder.input_size() == decoder.output_size() &&
            encoder.output_size() == decoder.input_size()) {
            loaded.encoder = std::move(encoder);
            return;
        }
        const bool two_heads = encoder.output_size() == 2 * decoder.input_size();
        leave_out(loaded, !asked,
                  text("the encoder maps ", encoder.input_size(), " values to ",
                       encoder.output_size(), ", but the decoder maps ", decoder.input_size(),
                       " to ", decoder.output_size()),
                  two_heads ? "if its last layer gives means and variances, save only the rows of "
                              "the means"
                            : "name its layers, up to the code's mean, with --encoder");
    }

    void load_codes(model& loaded) const {
        const auto found = header_.entries().find("codes");
        if (found == header_.entries().end()) {
            return;
        }
        const auto& shape = found->second.shape;
        if (shape.size() == 2 && shape[1] == loaded.decoder.input_size()) {
            loaded.codes = read_finite(header_, "codes");
            return;
        }
        leave_out(loaded, true,
                  text("the tensor 'codes' has the shape ", shape_text(shape),
                       ", but the decoder takes ", loaded.decoder.input_size(), " values"),
                  "save one code a row");
    }

    /// The file's own parts need not fit a decoder that the caller chose.
    void leave_out(model& loaded, bool from_file, const std::string& cause,
                   const char* mend) const {
        require(from_file && !options_.decoder.empty(), cause, "; ", mend);
        loaded.warnings.push_back(cause + ", so it is left out");
    }

    void warn_of_unused_norms(model& loaded) const {
        std::vector<std::string> names;
        for (const auto& layer : layers_) {
            if (layer.shape.size() == 1 && layer.type != stored_layer::kind::lone_bias &&
                !used_.contains(layer.name) &&
                unverified_.contains({layer.parent(), layer.outputs()})) {
                names.push_back(layer.name);
            }
        }
        if (!names.empty()) {
            loaded.warnings.push_back(text("the normalisation layers ", in_quotes(join_list(names)),
                                           " are not used; if any is part of the decoder or the "
                                           "encoder, name it in --decoder or --encoder"));
        }
    }

    void warn_of_tensors_beside(model& loaded) const {
        std::vector<std::string> names;
        std::ranges::copy_if(beside_, std::back_inserter(names), [&](const std::string& name) {
            return !used_.contains(name.substr(0, name.rfind('.')));
        });
        if (!names.empty()) {
            loaded.warnings.push_back(
                text("the tensors ", quoted_names(names),
                     " are not read; if the decoder or the encoder uses "
                     "them, this is another function. Store a check to know"));
        }
    }

    const safetensors_header& header_;
    model_options options_;
    std::vector<stored_layer> layers_;
    std::set<std::string> used_;
    std::set<std::string> beside_; // unread tensors that may belong to an unverified network
    std::set<std::pair<std::string, Index>> unverified_; // parents and widths of such layers
};

} // namespace detail

JEFFREYS_INLINE model load_model(const std::filesystem::path& path, const model_options& options) {
    detail::refuse_other_model_formats(path);
    const detail::safetensors_header header(path);
    try {
        return detail::model_loader(header, options).load();
    } catch (const input_error& failure) {
        if (std::string_view(failure.what()).starts_with(path.string() + ": ")) {
            throw;
        }
        header.file().refuse(failure.what());
    }
}

JEFFREYS_INLINE tensor_file detail::model_tensors(const std::filesystem::path& path,
                                                  const model& saved) {
    const Index dimension = saved.decoder.input_size();
    tensor_file file;
    file.metadata["jeffreys.format_version"] = detail::model_format_version;
    detail::add_network(file, saved.decoder, "decoder");
    if (saved.encoder) {
        detail::require(saved.encoder->input_size() == saved.decoder.output_size() &&
                            saved.encoder->output_size() == dimension,
                        "cannot write ", path.string(),
                        ": the encoder's sizes must be those of "
                        "the decoder, reversed");
        detail::add_network(file, *saved.encoder, "encoder");
    }
    if (saved.codes.size() > 0) {
        detail::require(saved.codes.cols() == dimension &&
                            (saved.codes.array().abs() <= detail::largest_float).all(),
                        "cannot write ", path.string(), ": each code must be ", dimension,
                        " finite numbers");
        const bool single = saved.codes.cast<float>().cast<double>() == saved.codes;
        file.tensors["codes"] = {{saved.codes.rows(), dimension},
                                 saved.codes,
                                 single ? number_type::f32 : number_type::f64};
    }
    if (saved.bounds) {
        detail::require(saved.bounds->dimension() == dimension, "cannot write ", path.string(),
                        ": the box must have the decoder's ", dimension, " dimensions");
        file.metadata["box"] = detail::box_list(*saved.bounds);
    }
    if (saved.label) {
        file.metadata["jeffreys.label"] = std::to_string(*saved.label);
    }
    return file;
}

JEFFREYS_INLINE void save_model(const std::filesystem::path& path, const model& saved) {
    write_safetensors(path, detail::model_tensors(path, saved));
}

} // namespace jeffreys
