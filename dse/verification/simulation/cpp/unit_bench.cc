// Issues operands to a multiplier or an inverter at its maximum rate, with random gaps.
// A recorded run, which measures energy, has no gaps and holds the operands between operations.
//
// Arguments: slot size in bytes, seed, maximum latency in cycles, issue interval (0: one operation at a time).

#include "bench.h"

int main(int, char **argv) {
    const uint64_t slot_bytes = atoll(argv[1]), seed = atoll(argv[2]), max_cycles = atoll(argv[3]);
    const uint64_t interval = atoll(argv[4]);
    Stimulus stimulus(2, slot_bytes);
    Response response;
    SplitMix64 rng{seed};
    SimulationModel model(seed);

    // Operands are sampled only on an edge with `start`. On other edges they come from a random record.
    auto drive_inputs = [&](bool start, size_t record) {
        write_port(PORT(start), start);
        if (model.is_recorded && !start) return;
        write_port(PORT(a), stimulus.get_slot(start ? record : rng.draw_below(stimulus.count_records()), 0));
        write_port(PORT(b), stimulus.get_slot(start ? record : rng.draw_below(stimulus.count_records()), 1));
    };

    drive_inputs(false, 0);
    drive_reset(model, true);
    model.step_clock([] {});
    drive_reset(model, false);

    std::vector<uint64_t> start_edges;
    size_t done_count = 0;
    uint64_t next_start = 0, final_edge = UINT64_MAX;
    for (uint64_t edge = 0; edge < final_edge; edge++) {
        const bool can_start = edge >= next_start && (interval || done_count == start_edges.size());
        const bool start = can_start && start_edges.size() < stimulus.count_records();
        drive_inputs(start, start_edges.size());
        model.step_clock([&] {
            if (!is_high(PORT(done))) return;
            if (done_count == start_edges.size())
                report_violation(done_count ? done_count - 1 : 0, "done", " is high with no operation in progress");
            response.write_result(edge - 1 - start_edges[done_count++], read_port(PORT(result)));
            if (done_count == stimulus.count_records()) final_edge = edge + max_cycles + 2;
        });
        if (done_count < start_edges.size() && edge > start_edges[done_count] + max_cycles)
            report_violation(done_count, "done", " does not rise within the stated latency");
        if (start) {
            start_edges.push_back(edge);
            next_start = edge + interval + (!model.is_recorded && rng.draw_one_in(8) ? rng.draw_log_uniform(2 * max_cycles) : 0);
        }
    }
}
