// A host that holds its data throughout an operation, and lowers each `_valid` once that input is accepted.
#pragma once

#include "stored_state.h"

// Returns `byte_count` little-endian bytes as hexadecimal text, in the same order.
inline std::string format_bytes(const void *bytes, size_t byte_count) {
    std::string text;
    for (size_t i = 0; i < byte_count; i++)
        for (int shift : {4, 0}) text += "0123456789abcdef"[((const uint8_t *)bytes)[i] >> shift & 15];
    return text;
}

struct CampaignHost {
    const Stimulus &stimulus;
    const uint64_t max_cycles;
    SimulationModel model{0};
    StoredState state{model};

    unsigned pending = 0;  // the bit mask of the inputs that are valid
    // The outputs in the last cycle. `output_text` has each output port, and is empty if the core output nothing.
    bool is_ready = false;
    std::string output_text;

    void step_clock(bool start = false, unsigned modes = 0) {
        write_port(PORT(start), start);
#define DRIVE_MODE(index, port) write_port(PORT(port), bool(modes >> index & 1));
#define DRIVE_VALID(index, port) write_port(PORT(port##_valid), bool(pending >> index & 1));
        MODES(DRIVE_MODE) INPUTS(DRIVE_VALID)
        model.step_clock([&] {
#define CLEAR_ACCEPTED(index, port) pending &= ~(unsigned(is_high(PORT(port##_accept))) << index);
#define IS_NONZERO(index, port) || bool(read_port(PORT(port)))
#define APPEND_OUTPUT(index, port) output_text += " " + format_bytes(&read_port(PORT(port)), sizeof read_port(PORT(port)));
            INPUTS(CLEAR_ACCEPTED)
            is_ready = is_high(PORT(verif_ready));
            output_text.clear();
            if ((is_ready && is_high(PORT(verif_result))) OUTPUTS(IS_NONZERO)) { OUTPUTS(APPEND_OUTPUT) }
        });
    }

    void apply_reset(uint64_t zeroization_cycles) {
        drive_reset(model, true);
        step_clock();
        drive_reset(model, false);
        for (uint64_t i = 0; i < zeroization_cycles; i++) step_clock();
    }

    // Runs operation `index` without a fault, and prints its output. Returns its cycles, that of the verdict included.
    // `begin_cycle` is called before each cycle after the one that samples `start`.
    template <class Callback> uint64_t run_operation(size_t index, Callback begin_cycle) {
#define DRIVE_DATA(input, port) write_port(PORT(port), stimulus.get_slot(index + 1, input + 1));
        INPUTS(DRIVE_DATA)
        const uint8_t *header = stimulus.get_slot(index + 1, 0);
        pending = header[1];
        step_clock(true, header[0]);
        for (uint64_t cycle = 0; cycle <= max_cycles; cycle++) {
            begin_cycle(cycle);
            step_clock();
            if (is_ready) {
                printf("result%s\n", output_text.c_str());
                return cycle + 1;
            }
        }
        report_violation(index, "verif_ready", " does not rise within the maximum number of cycles");
    }
};
