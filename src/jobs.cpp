// File formats, jobs and the report, which all need nlohmann-json.

#if __has_include(<nlohmann/json.hpp>)
#include <jeffreys/io/detail/checkpoint.ipp>
#include <jeffreys/io/detail/model_contents.ipp>
#include <jeffreys/io/detail/model_file.ipp>
#include <jeffreys/io/detail/npy.ipp>
#include <jeffreys/io/detail/npy_header.ipp>
#include <jeffreys/io/detail/number_bytes.ipp>
#include <jeffreys/io/detail/safetensors.ipp>
#include <jeffreys/io/detail/table.ipp>
#include <jeffreys/io/detail/widths_file.ipp>
#include <jeffreys/report/detail/path_strips.ipp>
#include <jeffreys/report/detail/prepare_report.ipp>
#include <jeffreys/report/detail/sampled_views.ipp>
#include <jeffreys/run/detail/carry_out.ipp>
#include <jeffreys/run/detail/decode_job.ipp>
#include <jeffreys/run/detail/density_job.ipp>
#include <jeffreys/run/detail/describe_graph.ipp>
#include <jeffreys/run/detail/geodesic_job.ipp>
#include <jeffreys/run/detail/outputs.ipp>
#include <jeffreys/run/detail/region_choice.ipp>
#include <jeffreys/run/detail/run_summary.ipp>
#include <jeffreys/run/detail/sample_density.ipp>
#include <jeffreys/run/detail/sample_manifold.ipp>
#include <jeffreys/run/detail/stepped_run.ipp>
#include <jeffreys/run/detail/stored_chain.ipp>
#include <jeffreys/run/detail/summarise_folder.ipp>
#endif
