// Shared by the testbenches: one interface to a CXXRTL or Verilator model, and the stimulus and response files.
//
// `step_clock` samples the outputs just before the rising edge, as a flip-flop does.
// Values are little-endian, in the files and in the ports of both simulators.
#pragma once

#include "ports.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef WITH_VERILATOR

#include "Vdut.h"
#define PORT_NAME(name) name

template <class T> const T &read_port(const T &port) { return port; }

struct SimulationModel {
    Vdut *dut;
    static constexpr bool is_recorded = false;

    explicit SimulationModel(uint64_t seed) {
        Verilated::randReset(2);  // every register and RAM starts with a random value
        Verilated::randSeed(int(seed % 0x7fffffff) + 1);
        dut = new Vdut;
    }
    void settle_logic() {
        dut->clk = 0;
        dut->eval();
    }
    template <class Sample> void step_clock(Sample sample_outputs) {
        settle_logic();
        sample_outputs();
        dut->clk = 1;
        dut->eval();
    }
};

#else

// CXXRTL forces all inlining. The compiler's own heuristics run as fast, and compile in 25% less time.
#define __always_inline__ __unused__
#include "design.cc"
#undef __always_inline__
#define PORT_NAME(name) CXXRTL_##name
#include "recorder.h"

template <size_t N> const value<N> &read_port(const value<N> &port) { return port; }
template <size_t N> const value<N> &read_port(const wire<N> &port) { return port.curr; }

struct SimulationModel {
    cxxrtl_design::p_dut *dut = new cxxrtl_design::p_dut;
    const bool converges_in_one_pass = dut->eval();  // false if there is word-level feedback
    Recorder recorder{*dut};
    const bool is_recorded = recorder.is_enabled;

    explicit SimulationModel(uint64_t) {}
    void settle_logic() {
        dut->p_clk.set(false);
        while (!dut->eval() && dut->commit()) {}
    }
    // Nothing happens on a falling edge, so one evaluation a cycle is enough.
    template <class Sample> void step_clock(Sample sample_outputs) {
        if (!converges_in_one_pass) settle_logic();
        dut->prev_p_clk.set(false);
        dut->p_clk.set(true);
        dut->eval();
        if (is_recorded) recorder.record_cycle();
        sample_outputs();
        dut->commit();
    }
};

#endif

#define PORT(name) (model.dut->PORT_NAME(name))

template <class T> void write_port(T &port, const uint8_t *bytes) { memcpy((void *)&port, bytes, sizeof port); }
template <class T> void write_port(T &port, bool bit) { *(uint8_t *)&port = bit; }
template <class T> bool is_high(const T &port) { return *(const uint8_t *)&read_port(port); }

inline void drive_reset(SimulationModel &model, bool active) { write_port(PORT(RESET), active == RESET_LEVEL); }

// A generator whose sequence for a seed is the same with every compiler.
struct SplitMix64 {
    uint64_t state;

    uint64_t draw_word() {
        uint64_t z = state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }
    uint64_t draw_below(uint64_t bound) { return draw_word() % bound; }
    bool draw_one_in(uint64_t denominator) { return draw_below(denominator) == 0; }
    // Returns at most `maximum`, with all bit lengths about equally likely.
    uint64_t draw_log_uniform(uint64_t maximum) {
        return draw_below(maximum + 1) >> draw_below(64 - __builtin_clzll(maximum | 1));
    }
};

// The file `stimulus`: records of `slots_per_record` values, each in a slot at least as large as its port.
struct Stimulus {
    std::vector<uint8_t> bytes;
    size_t slots_per_record, slot_bytes;

    Stimulus(size_t slots_per_record, size_t slot_bytes) : slots_per_record(slots_per_record), slot_bytes(slot_bytes) {
        FILE *file = fopen("stimulus", "rb");
        fseek(file, 0, SEEK_END);
        bytes.resize(ftell(file));
        rewind(file);
        bytes.resize(fread(bytes.data(), 1, bytes.size(), file));
        fclose(file);
    }
    size_t count_records() const { return bytes.size() / (slots_per_record * slot_bytes); }
    const uint8_t *get_slot(size_t record, size_t index) const {
        return &bytes[(record * slots_per_record + index) * slot_bytes];
    }
};

// The file `response`: for each operation, its cycles and its result.
struct Response {
    FILE *file = fopen("response", "wb");

    template <class T> void write_result(uint64_t cycles, const T &result) {
        fwrite(&cycles, sizeof cycles, 1, file);
        fwrite(&result, sizeof result, 1, file);
    }
    template <class T> void write_padded(const T &data, size_t byte_count) {
        fwrite(&data, sizeof data, 1, file);
        for (size_t i = sizeof data; i < byte_count; i++) fputc(0, file);
    }
};

// A protocol violation is a result of the check and not a failure of the simulator, so the exit status is 0.
[[noreturn]] inline void report_violation(size_t operation, const char *port, const char *message) {
    printf("violation %zu %s%s\n", operation, port, message);
    exit(0);
}
