// Runs operations on a core, back to back, and checks its port protocol.
//
// Arguments: slot size in bytes, seed, maximum cycles of an operation, 1 for a stress test.
// A record of the stimulus is a header (the mode pins, the curve and the inputs that are used) and a value for each input.
// The first record has the bit mask of each input port.
// ports.h lists this core's MODES, INPUTS and OUTPUTS, each as X(index, port).

#include "bench.h"
#include "probes.h"

#include <bit>

// A set of inputs is a bit mask.
#define NAME(index, port) #port,
static const char *const INPUT_NAMES[] = {INPUTS(NAME)};
enum : unsigned { INPUT_COUNT = std::size(INPUT_NAMES), ALL_INPUTS = (1 << INPUT_COUNT) - 1, HASH_INPUT = 1 << 1 };
static const char *get_first_input_name(unsigned inputs) { return INPUT_NAMES[inputs ? std::countr_zero(inputs) : 0]; }

struct CoreOutputs {
    unsigned accept;
    bool wait, ready, result;
#define MEMBER(index, port) \
    std::decay_t<decltype(read_port(std::declval<SimulationModel>().dut->PORT_NAME(port)))> port;
    OUTPUTS(MEMBER)
};

struct CoreBench {
    Stimulus stimulus;
    SplitMix64 rng;
    SimulationModel model;
    const uint64_t max_cycles;
    const bool is_stress_test;

    Probes probes{model};
    std::vector<uint8_t> noise = std::vector<uint8_t>(stimulus.slot_bytes);
    size_t operation_index = 0;
    uint64_t typical_cycles = 16;  // the length of the longest operation so far
    uint64_t hash_accept_cycle = 0;  // counted from the start of the operation
    CoreOutputs idle_outputs = {};        // the outputs expected until the next start

    void check_rule(bool condition, const char *port, const char *message) {
        if (!condition) report_violation(operation_index, port, message);
    }

    // Reports `message` if the value of an output port in `actual` differs from that in `expected`.
    void check_output_values(const CoreOutputs &actual, const CoreOutputs &expected, const char *message) {
#define CHECK_EQUAL(index, port) check_rule(!memcmp(&actual.port, &expected.port, sizeof actual.port), #port, message);
        OUTPUTS(CHECK_EQUAL)
    }

    CoreOutputs sample_outputs() {
#define ACCEPT(index, port) | is_high(PORT(port##_accept)) << index
#define OUTPUT_VALUE(index, port) , read_port(PORT(port))
        return {unsigned(0 INPUTS(ACCEPT)), is_high(PORT(msg_hash_wait)), is_high(PORT(verif_ready)),
                is_high(PORT(verif_result)) OUTPUTS(OUTPUT_VALUE)};
    }

    CoreOutputs step_clock() {
        CoreOutputs actual;
        model.step_clock([&] { actual = sample_outputs(); });
        return actual;
    }

    // The mode pins are sampled only with the `start` that begins an operation. A negative `modes` is a don't-care.
    void drive_control(bool start, unsigned valid, int modes = -1) {
        if (modes < 0) modes = is_stress_test ? rng.draw_below(256) : 0;
        write_port(PORT(start), start);
#define MODE(index, port) write_port(PORT(port), bool(modes >> index & 1));
#define VALID(index, port) write_port(PORT(port##_valid), bool(valid >> index & 1));
        MODES(MODE) INPUTS(VALID)
#ifdef WITH_CURVE_SELECT
        const uint8_t curve_index[8] = {uint8_t(modes >> 5)};
        write_port(PORT(curve_select), curve_index);
#endif
    }

    // Drives the values of `record` on the inputs in `valid`, and random values on the others.
    void drive_data(size_t record, unsigned valid) {
        auto select_value = [&](size_t index) {
            if (valid >> index & 1) return stimulus.get_slot(record + 1, index + 1);
            for (size_t i = 0; i < noise.size(); i += 8) {
                uint64_t word;
                memcpy(&word, stimulus.get_slot(0, index + 1) + i, 8);
                word &= rng.draw_word();
                memcpy(&noise[i], &word, 8);
            }
            return (const uint8_t *)noise.data();
        };
#define DATA(index, port) write_port(PORT(port), select_value(index));
        INPUTS(DATA)
    }

    void apply_reset() {
        drive_control(is_stress_test && rng.draw_one_in(2), is_stress_test ? rng.draw_below(ALL_INPUTS + 1) : 0);
        drive_reset(model, true);
        step_clock();
        drive_reset(model, false);
        idle_outputs = {};
    }

    void step_idle(bool start, unsigned valid, int modes = -1) {
        drive_control(start, valid, modes);
        CoreOutputs actual = step_clock();
        check_rule(!actual.accept, get_first_input_name(actual.accept), "_accept is high while the core is idle");
        check_rule(!actual.wait, "msg_hash_wait", " is high while the core is idle");
        const char *message = idle_outputs.ready ? " is not held until the next start" : " is not 0 after reset";
        check_rule(actual.ready == idle_outputs.ready, "verif_ready", message);
        check_rule(actual.result == idle_outputs.result, "verif_result", message);
        check_output_values(actual, idle_outputs, message);
    }

    // Runs `record` until its verdict, which is stored in `idle_outputs`, or for `cycle_limit` cycles.
    // Returns the cycle count.
    uint64_t run_operation(size_t record, uint64_t cycle_limit) {
        uint64_t arrival_cycles[INPUT_COUNT] = {};
        for (uint64_t &cycle : arrival_cycles)
            if (is_stress_test && !rng.draw_one_in(3)) cycle = rng.draw_log_uniform(typical_cycles);
        const uint64_t deadline = max_cycles + std::ranges::max(arrival_cycles);
        auto get_arrived_inputs = [&](uint64_t cycle) {
            unsigned inputs = 0;
            for (unsigned i = 0; i < INPUT_COUNT; i++) inputs |= (cycle >= arrival_cycles[i]) << i;
            return inputs;
        };
        // Previewing the outputs under other inputs doubles the work, so a normal run does it in two operations only.
        const bool checks_combinational_paths = is_stress_test || operation_index < 2;

        const unsigned modes = stimulus.get_slot(record + 1, 0)[0], used_inputs = stimulus.get_slot(record + 1, 0)[1];
        // Inputs of other operations may be valid throughout.
        const unsigned unused_valid = is_stress_test ? rng.draw_below(ALL_INPUTS + 1) & ~used_inputs : 0;
        unsigned pending = used_inputs, valid = pending & get_arrived_inputs(0);
        drive_data(record, valid);
        while (is_stress_test && rng.draw_one_in(2)) step_idle(false, valid | unused_valid);
        step_idle(true, valid | unused_valid, modes);
        hash_accept_cycle = 0;

        for (uint64_t cycles = 0; cycles < cycle_limit; cycles++) {
            const unsigned previous_valid = valid;
            valid = pending & get_arrived_inputs(cycles + 1);
            CoreOutputs actual = {};
            const bool was_previewed = checks_combinational_paths && (pending || is_stress_test);
            if (was_previewed) {
                if (pending) drive_data(record, 0);
                drive_control(rng.draw_one_in(2), ~valid);
                model.settle_logic();
                actual = sample_outputs();
            }
            if (!actual.ready) {
                const unsigned previewed_accept = actual.accept;
                if (was_previewed || valid != previous_valid) drive_data(record, valid);
                drive_control(is_stress_test && rng.draw_one_in(8), valid | unused_valid);
                actual = step_clock();
                probes.record_trace();
                check_rule(!was_previewed || actual.accept == previewed_accept,
                           get_first_input_name(actual.accept ^ previewed_accept),
                           "_accept depends on an input of the same cycle");
            }
            if (actual.ready) {
                check_rule(cycles, "verif_ready", " is high in the cycle after start");
                check_rule(!pending, get_first_input_name(pending), " was not taken before the verdict");
            }
            const unsigned unexpected = actual.accept & ~used_inputs, repeated = actual.accept & ~pending;
            check_rule(!unexpected, get_first_input_name(unexpected), " is accepted by the wrong operation");
            check_rule(!repeated, get_first_input_name(repeated), " is accepted a second time");
            check_rule(!actual.wait || pending & HASH_INPUT, "msg_hash_wait", " is high after the hash was taken");
            if (!actual.result) check_output_values(actual, {}, " is not 0 while verif_result is low");
            if (actual.ready) {
                idle_outputs = actual;
                return cycles;
            }
            check_rule(!actual.result, "verif_result", " is high while verif_ready is low");
            check_rule(cycles < deadline, "verif_ready", " does not rise within the maximum number of cycles");
            if (valid & actual.accept & HASH_INPUT) hash_accept_cycle = cycles + 1;
            pending &= ~(valid & actual.accept);
        }
        return cycle_limit;
    }

    void run_all_operations() {
        Response response;
        const size_t record_count = stimulus.count_records() - 1;
        drive_data(0, 0);
        apply_reset();
        for (; operation_index < record_count; operation_index++) {
            if (is_stress_test && rng.draw_one_in(4)) {
                const uint64_t abort_cycle =
                    rng.draw_one_in(2) ? rng.draw_below(typical_cycles) : rng.draw_log_uniform(typical_cycles);
                run_operation(rng.draw_below(record_count), abort_cycle);
                apply_reset();
            }
            const uint64_t cycles = run_operation(operation_index, UINT64_MAX);
            // Late inputs lengthen an operation, and the bound keeps the next one's delays from growing without limit.
            typical_cycles = std::min(std::max(typical_cycles, cycles), max_cycles);
            response.write_result(cycles, idle_outputs.result);
#define WRITE_OUTPUT(index, port) response.write_padded(idle_outputs.port, stimulus.slot_bytes);
            response.write_padded(hash_accept_cycle ? cycles - hash_accept_cycle : 0, 8);
            OUTPUTS(WRITE_OUTPUT)
            probes.print_report("verdict");
            if (probes.is_enabled) probe_after_reset(cycles);
        }
        operation_index = record_count - 1;
        for (int i = 0; i < 4; i++) step_idle(false, ALL_INPUTS);
    }

    // Repeats the current operation, resets after 7/8 of its `cycles`, and reports the state after zeroization.
    void probe_after_reset(uint64_t cycles) {
        run_operation(operation_index, cycles * 7 / 8);
        apply_reset();
        for (uint64_t i = 0; i < probes.wipe_cycles; i++) step_idle(false, 0);
        probes.print_report("reset");
    }
};

int main(int, char **argv) {
    const uint64_t slot_bytes = atoll(argv[1]), seed = atoll(argv[2]), max_cycles = atoll(argv[3]);
    const bool is_stress_test = atoi(argv[4]) != 0;
    CoreBench{Stimulus(INPUT_COUNT + 1, slot_bytes), SplitMix64{seed}, SimulationModel(seed), max_cycles,
              is_stress_test}.run_all_operations();
}
