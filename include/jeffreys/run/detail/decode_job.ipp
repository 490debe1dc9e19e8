#pragma once

#include <jeffreys/run/decode_job.hpp>
#include <jeffreys/run/detail/arithmetic_budget.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/point_file.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

namespace jeffreys {

JEFFREYS_INLINE decode_summary decode_to_file(const loaded_decoder& map, const decode_job& job,
                                              const executor_view& runner) {
    npy_array given = detail::read_points(job.points, map.input_size());
    const matrix& points = given.values;
    given.shape.back() = map.output_size();
    const detail::job_control control(job.stop_on_signal);
    const auto lock = detail::output_lock::of_file(job.out, job.monitor.notices);
    detail::path_list inputs = known_of(map).files;
    inputs.push_back(job.points);
    const std::string replaced = detail::claim_file(job.out, job.overwrite, inputs);

    detail::replacement_file file(job.out);
    file.write(detail::npy_header(given.shape));
    const Index block = detail::affordable(detail::task_budget, detail::output_cost(map), 1,
                                           detail::block_rows(map.output_size()));
    std::vector<matrix> blocks(static_cast<std::size_t>(detail::sample_lanes(runner)));
    decode_summary summary{0, 0};
    while (summary.points < points.rows()) {
        const Index start = summary.points;
        const Index count =
            std::min(std::ssize(blocks), detail::divide_up(points.rows() - start, block));
        runner.run(count, [&](Index i, Index /*worker*/) {
            const Index first = start + i * block;
            blocks.begin()[i] =
                decode(map, points.middleRows(first, std::min(block, points.rows() - first)));
        });
        for (const matrix& outputs : std::span(blocks).first(static_cast<std::size_t>(count))) {
            file.write(detail::encode_numbers(outputs, number_type::f64));
            for (Index i = 0; i < outputs.rows(); ++i) {
                summary.failures += outputs.row(i).allFinite() ? 0 : 1;
            }
            summary.points += outputs.rows();
        }
        detail::stage_of(job.monitor, "decoding")(summary.points, points.rows());
    }
    detail::require_unchanged(job.out, replaced);
    file.commit();
    return summary;
}

} // namespace jeffreys
