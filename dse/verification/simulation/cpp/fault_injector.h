// Repeats an operation with one stored bit flipped, from a checkpoint of its fault-free run.
#pragma once

#include "campaign_host.h"

#include <map>

struct FaultInjector {
    struct Checkpoint {
        Snapshot snapshot;
        unsigned pending;
        bool operator==(const Checkpoint &) const = default;
    };
    CampaignHost &host;
    SplitMix64 rng;
    const uint64_t interval = std::max<uint64_t>(8, host.max_cycles / 1024);
    std::vector<Checkpoint> checkpoints = {};
    uint64_t timeout_cycles = 0;

    Checkpoint save_checkpoint() const { return {host.state.save_snapshot(), host.pending}; }
    void restore_checkpoint(const Checkpoint &checkpoint) {
        host.state.restore_snapshot(checkpoint.snapshot);
        host.pending = checkpoint.pending;
    }

    // Runs operation `index` once without a fault, and then `fault_count` times with one.
    void run_operation(size_t index, uint64_t fault_count) {
        checkpoints.clear();
        const uint64_t cycle_count = host.run_operation(index, [&](uint64_t cycle) {
            if (cycle % interval == 0) checkpoints.push_back(save_checkpoint());
        });
        timeout_cycles = host.max_cycles + 3 * cycle_count;  // a fault in a loop counter lengthens an operation
        const Checkpoint final_state = save_checkpoint();
        const std::string expected_output = host.output_text;
        for (uint64_t i = 0; i < fault_count; i++) {
            const uint64_t cycle = rng.draw_below(cycle_count);
            inject_fault(cycle, host.state.locate_bit(rng.draw_below(host.state.bit_count)), expected_output);
        }
        restore_checkpoint(final_state);
    }

    // Flips the snapshot bit `position` at the beginning of `fault_cycle`. Prints the fault, each unexpected output
    // with its first cycle and, if there is one, the state before the flip.
    void inject_fault(uint64_t fault_cycle, size_t position, const std::string &expected_output) {
        restore_checkpoint(checkpoints[fault_cycle / interval]);
        for (uint64_t i = 0; i < fault_cycle % interval; i++) host.step_clock();
        const Snapshot original = host.state.save_snapshot();
        Snapshot faulty = original;
        faulty[position / 32] ^= 1u << position % 32;
        host.state.restore_snapshot(faulty);

        std::map<std::string, uint64_t> unexpected_outputs;
        bool has_verdict = false, has_expected_output = false;
        Checkpoint previous = {};
        // A fault can raise `verif_ready` early, so the run continues until its future is known.
        for (uint64_t cycle = fault_cycle; cycle <= timeout_cycles; cycle++) {
            if (cycle % interval == 0) {
                Checkpoint current = save_checkpoint();
                if (cycle / interval < checkpoints.size() && current == checkpoints[cycle / interval]) {
                    has_verdict = true;
                    has_expected_output = !expected_output.empty();
                    break;
                }
                if (current == previous) break;  // the state is periodic, so no new output follows
                previous = std::move(current);
            }
            host.step_clock();
            has_verdict |= host.is_ready;
            if (host.output_text.empty()) continue;
            if (host.output_text == expected_output) has_expected_output |= host.is_ready;
            else unexpected_outputs.emplace(host.output_text, cycle);
        }
        printf("fault %llu %zu %d %d\n", (unsigned long long)fault_cycle, position, has_verdict, has_expected_output);
        for (const auto &[text, cycle] : unexpected_outputs) printf("output %llu%s\n", (unsigned long long)cycle, text.c_str());
        if (!unexpected_outputs.empty()) printf("state %s\n", format_bytes(original.data(), 4 * original.size()).c_str());
    }
};
