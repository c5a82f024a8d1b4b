// Zero-delay simulation of a circuit in 512 lanes, one bit of each signal for each lane. See simulator.py.

#include <bit>
#include <cstddef>
#include <cstdint>

constexpr int GROUP_COUNT = 8, MAX_INPUTS = 6;
// One word for each group of 64 lanes.
typedef uint64_t Lanes __attribute__((vector_size(8 * GROUP_COUNT), aligned(8)));

struct Gate {
    int32_t function, inputs[MAX_INPUTS];
};

// Flips one lane of a signal before a step.
struct Event {
    int32_t step, signal, lane;
};

// A single-port SRAM. The signals from `storage` on are its words, and then its read register.
struct Macro {
    int32_t is_writing, is_reading, address, write_data, storage;
    int32_t address_width, width, depth;
};

// Applies a clock edge to `macro`. `address` and `write_data` are indices into `pins`, which has the signals.
static void step_macro(const Macro &macro, const int32_t *pins, Lanes *values) {
    Lanes *const read_data = values + macro.storage + macro.depth * macro.width;
    for (int bit = 0; bit < macro.width; bit++) read_data[bit] &= ~values[macro.is_reading];
    for (int word = 0; word < macro.depth; word++) {
        Lanes is_addressed = values[macro.is_writing] | values[macro.is_reading];
        for (int bit = 0; bit < macro.address_width; bit++)
            is_addressed &= values[pins[macro.address + bit]] ^ (uint64_t(word >> bit & 1) - 1);
        uint64_t any_lane = 0;
        for (int group = 0; group < GROUP_COUNT; group++) any_lane |= is_addressed[group];
        const Lanes is_written = is_addressed & values[macro.is_writing];
        const Lanes is_read = is_addressed & values[macro.is_reading];
        for (int bit = 0; any_lane && bit < macro.width; bit++) {
            Lanes &stored = values[macro.storage + word * macro.width + bit];
            read_data[bit] |= stored & is_read;
            stored ^= (stored ^ values[pins[macro.write_data + bit]]) & is_written;
        }
    }
}

// A function is a sum of products: whether it is complemented, the number of products, and for each product
// the number of literals and the literals, each 2 * input + is_complemented.
static inline Lanes evaluate_gate(const int32_t *code, const Gate &gate, const Lanes *values) {
    const int64_t complement = -*code++;
    Lanes sum = {};
    for (int products = *code++; products; products--) {
        Lanes product = ~Lanes{};
        for (int literals = *code++; literals; literals--, code++)
            product &= values[gate.inputs[*code >> 1]] ^ uint64_t(-int64_t(*code & 1));
        sum |= product;
    }
    return sum ^ uint64_t(complement);
}

// Runs `step_count` cycles without the last one's clock edge. In the lanes of a step's mask, each gate adds
// its toggles to the low half of its group's counter, and its high values to the high half.
extern "C" void simulate_steps(const int32_t *code, const Gate *gates, size_t gate_count, size_t source_count,
                               const int32_t *next_state, size_t state_count, const Macro *macros,
                               size_t macro_count, const int32_t *macro_pins, const Event *events,
                               const Lanes *masks, size_t step_count, Lanes *values, Lanes *counters) {
    Lanes *const state = values + source_count - state_count, *const outputs = values + source_count;
    for (size_t step = 0; step < step_count; step++) {
        for (size_t i = 0; step && i < state_count; i++) state[i] = values[next_state[i]];
        for (size_t i = 0; step && i < macro_count; i++) step_macro(macros[i], macro_pins, values);
        for (; size_t(events->step) == step; events++)
            values[events->signal][events->lane / 64] ^= uint64_t(1) << events->lane % 64;
        const Lanes mask = masks[step];
        for (size_t i = 0; i < gate_count; i++) {
            const Lanes value = evaluate_gate(code + gates[i].function, gates[i], values);
            const Lanes toggles = (value ^ outputs[i]) & mask, ones = value & mask;
            Lanes increment;
            for (int group = 0; group < GROUP_COUNT; group++)
                increment[group] = std::popcount(toggles[group]) | uint64_t(std::popcount(ones[group])) << 32;
            counters[i] += increment;
            outputs[i] = value;
        }
    }
}
