// Runs a script of bus transfers on a core's bus wrapper.
//
// Arguments: slot size in bytes, seed, maximum cycles of an operation.
// A record of the stimulus is an action, an offset and a word. The response has each word that was read.

#include "bench.h"

static SimulationModel model(1);

template <class T> uint32_t extract_word(const T &port) {
    uint32_t word = 0;
    memcpy(&word, &port, std::min(sizeof word, sizeof port));
    return word;
}
template <class T> void write_word(T &port, uint32_t word) { write_port(port, (const uint8_t *)&word); }

#define SET(port, value) write_word(PORT(port), value)
#define GET(port) extract_word(read_port(PORT(port)))
#define EDGE(...) model.step_clock([&] { __VA_ARGS__; })
#include "bus_manager.h"

enum BusAction { READ, WRITE, AWAIT_IRQ, DELAY };

int main(int, char **argv) {
    const uint64_t max_cycles = atoll(argv[3]);
    Stimulus stimulus(3, atoll(argv[1]));
    Response response;

    bus_idle();
    drive_reset(model, true);
    EDGE();
    drive_reset(model, false);
    for (size_t record = 0; record < stimulus.count_records(); record++) {
        auto read_field = [&](size_t index) { return *(const uint32_t *)stimulus.get_slot(record, index); };
        BusResponse transfer;
        if (read_field(0) == AWAIT_IRQ)
            for (uint64_t i = 0; i < max_cycles + BUS_TIMEOUT_CYCLES && !transfer.is_complete; i++)
                EDGE(transfer.is_complete = GET(irq));
        else if (read_field(0) == DELAY) {
            for (uint32_t i = 0; i < read_field(2); i++) EDGE();
            transfer.is_complete = true;
        } else
            transfer = bus_transfer(read_field(0) == WRITE, read_field(1), read_field(2));
        if (!transfer.is_complete) report_violation(record, "the wrapper", " does not respond");
        response.write_result(transfer.has_error, read_field(0) == READ ? transfer.data : 0);
    }
}
