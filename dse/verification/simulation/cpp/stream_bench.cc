// Sends packets to the AXI4-Stream engine, records its responses, and checks the protocol of both streams.
//
// Arguments: slot size in bytes, seed, maximum cycles between two transfers, 1 for random stalls.
// A record of the stimulus is a Step. The response has the cycle, tdata and tlast of each response word.
// ports.h lists the CORE_CELLS that CXXRTL has not flattened, each as X(member).

#include "bench.h"

enum class Action : uint8_t {
    SEND,
    DISCARD,  // Wait for all responses, and do not record later ones until the next reset.
    RESET,
};

struct Step {
    uint32_t data;
    uint8_t keep, last;
    Action action;
};

struct ResponseWord {
    uint32_t data, last;
    bool operator==(const ResponseWord &) const = default;
};

// Random stalls of one stream. Each packet is sent without stalls, with short ones, or with some long ones.
struct StallGenerator {
    SplitMix64 rng;
    const bool is_enabled;
    uint64_t kind = 0, remaining_cycles = 0;

    bool step_is_stalled() { return remaining_cycles && remaining_cycles--; }
    void record_transfer(bool is_last, uint64_t long_cycles) {
        if (!is_enabled) return;
        if (is_last) kind = rng.draw_below(4);
        if (kind == 3 && rng.draw_one_in(is_last ? 2 : 16)) remaining_cycles = rng.draw_log_uniform(long_cycles);
        else if (kind) remaining_cycles = rng.draw_below(3);
    }
};

struct StreamBench {
    Stimulus stimulus;
    SplitMix64 rng;
    SimulationModel model;
    const uint64_t max_cycles;
    const bool has_stalls;

    StallGenerator source{{rng.draw_word()}, has_stalls}, sink{{rng.draw_word()}, has_stalls};
    Response response;
    size_t recorded_count = 0, pending_count = 0;  // in packets
    uint64_t cycle = 0, quiet_cycles = 0, typical_cycles = 16;
    bool is_discarding = false, was_blocked = false;
    ResponseWord blocked_word = {};

    void check_rule(bool condition, const char *port, const char *message) {
        if (!condition) report_violation(recorded_count, port, message);
    }

    // SimulationModel omits the falling edge, and lowers the previous clock only in the top module.
    template <class Sample> void step_model(Sample sample_outputs) {
#define LOWER_CLOCK(cell) model.dut->cell.prev_p_clk.set(false);
        CORE_CELLS(LOWER_CLOCK)
        model.step_clock(sample_outputs);
    }

    // Offers `step`, or random data without tvalid if it is null. Absent bytes are random too.
    void drive_request(const Step *step) {
        const uint64_t noise = has_stalls ? rng.draw_word() : 0;
        uint32_t data = noise, keep = step ? step->keep : noise >> 32 & 15;
        for (int lane = 0; step && lane < 4; lane++)
            if (keep >> lane & 1) data ^= (data ^ step->data) & 0xffu << 8 * lane;
        write_port(PORT(s_axis_tdata), (const uint8_t *)&data);
        write_port(PORT(s_axis_tkeep), (const uint8_t *)&keep);
        write_port(PORT(s_axis_tlast), bool(step ? step->last : noise >> 63));
        write_port(PORT(s_axis_tvalid), step != nullptr);
    }

    // Runs one cycle. Returns whether the engine took `step`.
    bool step_clock(const Step *step) {
        const bool is_ready = !sink.step_is_stalled();
        bool is_taken, is_valid;
        ResponseWord word;
        drive_request(step);
        write_port(PORT(m_axis_tready), is_ready);
        step_model([&] {
            is_taken = step && is_high(PORT(s_axis_tready));
            is_valid = is_high(PORT(m_axis_tvalid));
            memcpy(&word.data, &read_port(PORT(m_axis_tdata)), sizeof word.data);
            word.last = is_high(PORT(m_axis_tlast));
        });
        cycle++;
        check_rule(!was_blocked || (is_valid && word == blocked_word), "m_axis", " changes before tready");
        check_rule(!is_valid || pending_count, "m_axis_tvalid", " is high with no complete request pending");
        was_blocked = is_valid && !is_ready;
        blocked_word = word;
        if (is_valid && is_ready) receive_word(word);
        if (is_taken) pending_count += step->last;
        quiet_cycles = is_taken || is_valid || !(step || pending_count) ? 0 : quiet_cycles + 1;
        typical_cycles = std::max(typical_cycles, quiet_cycles);
        check_rule(quiet_cycles <= max_cycles, "the engine", " makes no transfer within the maximum number of cycles");
        return is_taken;
    }

    void receive_word(const ResponseWord &word) {
        // A stall of several operations fills every queue.
        sink.record_transfer(word.last, 4 * typical_cycles);
        pending_count -= word.last;
        if (is_discarding) return;
        response.write_result(cycle, word);
        recorded_count += word.last;
    }

    void apply_reset() {
        drive_request(nullptr);
        drive_reset(model, true);
        step_model([] {});
        drive_reset(model, false);
        pending_count = quiet_cycles = 0;
        is_discarding = was_blocked = false;
    }

    void run_step(const Step &step) {
        switch (step.action) {
            case Action::SEND:
                while (source.step_is_stalled()) step_clock(nullptr);
                while (!step_clock(&step)) {}
                source.record_transfer(step.last, typical_cycles);
                break;
            case Action::DISCARD:
                while (pending_count) step_clock(nullptr);
                is_discarding = true;
                break;
            case Action::RESET:
                for (uint64_t delay = rng.draw_log_uniform(2 * typical_cycles); delay; delay--) step_clock(nullptr);
                apply_reset();
                break;
        }
    }

    void run_all_steps() {
        apply_reset();
        for (size_t record = 0; record < stimulus.count_records(); record++)
            run_step(*(const Step *)stimulus.get_slot(record, 0));
        run_step({.action = Action::DISCARD});
        for (int i = 0; i < 16; i++) step_clock(nullptr);
    }
};

int main(int, char **argv) {
    const uint64_t slot_bytes = atoll(argv[1]), seed = atoll(argv[2]), max_cycles = atoll(argv[3]);
    const bool has_stalls = atoi(argv[4]) != 0;
    StreamBench{Stimulus(1, slot_bytes), SplitMix64{seed}, SimulationModel(seed), max_cycles, has_stalls}.run_all_steps();
}
