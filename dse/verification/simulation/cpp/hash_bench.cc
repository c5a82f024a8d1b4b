// Sends messages to a SHA-2 unit, and records each digest with its cycles.
//
// Arguments: slot size in bytes, seed, the most cycles without progress, stress.
// Under stress, words come with random gaps, and `clear` or a reset interrupts some messages, which then restart.
// A recorded run, which measures energy, holds the inputs that the unit does not read.

#include "bench.h"

enum Slot { DATA, KEEP, LAST, ALGORITHM, SLOT_COUNT };
constexpr size_t MAX_DIGEST_BYTES = 64;

int main(int, char **argv) {
    const uint64_t slot_bytes = atoll(argv[1]), seed = atoll(argv[2]), timeout = atoll(argv[3]), stress = atoll(argv[4]);
    Stimulus stimulus(SLOT_COUNT, slot_bytes);
    Response response;
    SplitMix64 rng{seed};
    SimulationModel model(seed);
    size_t message = 0;

    // Without `valid`, the other inputs come from a random record. `algorithm` is read with the first word only.
    auto drive_word = [&](bool valid, size_t record, [[maybe_unused]] bool is_first) {
        const size_t random_record = rng.draw_below(stimulus.count_records());
        if (!valid) record = random_record;
        write_port(PORT(valid), valid);
        if (model.is_recorded && !valid) return;
        write_port(PORT(data), stimulus.get_slot(record, DATA));
        write_port(PORT(keep), stimulus.get_slot(record, KEEP));
        write_port(PORT(last), stimulus.get_slot(record, LAST));
#ifdef CXXRTL_algorithm
        write_port(PORT(algorithm), stimulus.get_slot(is_first || model.is_recorded ? record : random_record, ALGORITHM));
#endif
    };
    auto is_output_high = [&](const auto &port) {
        model.settle_logic();
        return is_high(port);
    };
    auto clear_unit = [&](bool by_reset) {
        write_port(PORT(clear), !by_reset);
        drive_reset(model, by_reset);
        model.step_clock([] {});
        write_port(PORT(clear), false);
        drive_reset(model, false);
        drive_word(false, 0, false);
        for (uint64_t cycle = 0; is_output_high(PORT(clearing)); cycle++) {
            if (cycle > timeout) report_violation(message, "clearing", " stays high");
            model.step_clock([] {});
        }
        const auto &digest = read_port(PORT(digest));
        const auto *bytes = reinterpret_cast<const uint8_t *>(&digest);
        if (is_high(PORT(done)) || std::any_of(bytes, bytes + sizeof digest, [](uint8_t byte) { return byte; }))
            report_violation(message, "digest", " or done is not zero after a clear");
    };

    clear_unit(true);
    for (size_t first = 0; first < stimulus.count_records();) {
        const uint64_t clear_cycle = stress && rng.draw_one_in(4) ? 1 + rng.draw_log_uniform(timeout) : UINT64_MAX;
        size_t record = first;
        uint64_t cycles = 0, deadline = timeout;
        bool is_sent = false, valid = true;
        while (cycles != clear_cycle && !(is_sent && is_output_high(PORT(done)))) {
            drive_word(valid, record, record == first);
            bool is_accepted = false;
            model.step_clock([&] {
                is_accepted = valid && is_high(PORT(ready));
                if (cycles && is_high(PORT(done))) report_violation(message, "done", " is high during a message");
            });
            if (++cycles > deadline) report_violation(message, is_sent ? "done" : "ready", " does not rise");
            if (is_accepted) is_sent = *stimulus.get_slot(record++, LAST), deadline = cycles + timeout;
            if (is_accepted || !valid) valid = !is_sent && (!stress || rng.draw_one_in(2));
        }
        if (cycles == clear_cycle) {
            clear_unit(rng.draw_one_in(2));
            continue;
        }
        while (stress && !rng.draw_one_in(3)) model.step_clock([] {});
        if (!is_output_high(PORT(done))) report_violation(message, "done", " falls before the next message");
        response.write_padded(cycles, sizeof cycles);
        response.write_padded(read_port(PORT(digest)), MAX_DIGEST_BYTES);
        first = record, message++;
    }
}
