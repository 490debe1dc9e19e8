#pragma once

// What a run keeps of its model.

#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/place_data.hpp>
#include <jeffreys/run/detail/run_job.hpp>

#include <boost/crc.hpp>

#include <iomanip>
#include <map>
#include <string>

namespace jeffreys::detail {

template <std::floating_point Scalar>
std::string fingerprint_of(const network<Scalar>& map) {
    boost::crc_32_type crc;
    std::string layers = std::to_string(map.input_size());
    for (Index k = 0; k < map.layer_count(); ++k) {
        const auto [weight, bias, function] = map.layer(k);
        crc.process_bytes(weight.data(), sizeof(Scalar) * weight.size());
        crc.process_bytes(bias.data(), sizeof(Scalar) * bias.size());
        layers += text('-', weight.rows(), ' ', to_string(function));
    }
    return text(layers, ", with weights of CRC ", std::setbase(16), crc.checksum());
}

/// Without a fingerprint for a decoder that is neither a network nor from a file.
inline model_record record_of(const known_model& known) {
    model_record record = known.record;
    with_network(known.decoder, [&](const auto& net) { record.fingerprint = fingerprint_of(net); });
    if (known.decoder.target<network<float>>() != nullptr) {
        record.file = network_name;
    }
    return record;
}

inline std::string fixed_text(const vector& values) {
    std::string list;
    for (const double value : values) {
        list += text(std::setprecision(17), list.empty() ? "" : ",", value);
    }
    boost::crc_32_type crc;
    crc.process_bytes(list.data(), list.size());
    return list.size() <= 100
               ? list
               : text(values.size(), " values of CRC ", std::setbase(16), crc.checksum());
}

/// What a resume must repeat. The defaults are left out, as in the checkpoints of release 0.1.0.
inline setting_list pinned_model(const model_record& model, const volume_options& volume,
                                 Index dimension) {
    setting_list pinned{
        {"the model", model.fingerprint}, {"--input", model.input}, {"--output", model.output}};
    for (const auto& [name, values] : model.fixed) {
        pinned["--fix"] += text(pinned["--fix"].empty() ? "" : " ", name, '=', fixed_text(values));
    }
    const Index rank = volume.rank.value_or(dimension);
    pinned["--rank"] = rank < dimension ? text(rank) : "";
    pinned["--exponent"] = volume.exponent != 1 ? text(std::setprecision(15), volume.exponent) : "";
    pinned["--noise"] = volume.noise != noise_model::gaussian ? to_string(volume.noise) : "";
    std::erase_if(pinned, [](const auto& setting) { return setting.second.empty(); });
    return pinned;
}

/// The files that make a folder enough for `jeffreys report`. Their writers borrow the arguments.
inline std::map<std::string, file_writer> model_files(const known_model& known,
                                                      const std::optional<placed_data>& data) {
    std::map<std::string, file_writer> files;
    if (data) {
        files["data.npy"] = [&](const auto& path) { write_npy(path, data->originals); };
        files["data_codes.npy"] = [&](const auto& path) { write_npy(path, data->original_codes); };
        if (data->classes.size() > 0) {
            files[classes_name] = [&](const auto& path) {
                write_npy(path, data->classes.transpose(), {data->classes.size()});
            };
        }
    }
    if (const auto* net = known.decoder.target<network<float>>()) {
        files[network_name] = [&known, net](const auto& path) {
            save_model(path, {*net, known.encoder, known.codes, known.bounds, known.label});
        };
    } else if (known.save_graph) {
        files[graph_name] = known.save_graph;
    }
    return files;
}

} // namespace jeffreys::detail
