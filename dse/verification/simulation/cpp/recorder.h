// Records the ports and the state of a CXXRTL model. Enabled if the file `recorder` exists.
//
// That file has the number of watched 32-bit chunks of the state, their indices, and then the cycles of the snapshots in
// increasing order. A record in `ports`, `watched` or `snapshots` is a cycle number and the variables' chunks.
// `ports` and `watched` get one whenever a value changes, and `ports` a last one at the end of the run.
#pragma once

#include "state.h"

struct ChangeLog {
    FILE *file = nullptr;
    std::vector<const chunk_t *> sources;
    std::vector<chunk_t> previous;

    // Not inlined, since a model has hundreds of variables.
    [[gnu::noinline]] void add_chunks(const chunk_t *first, size_t count) {
        for (size_t i = 0; i < count; i++) sources.push_back(first + i), previous.push_back(0);
    }
    template <size_t N> void add_variable(const value<N> &variable) { add_chunks(variable.data, value<N>::chunks); }
    template <size_t N> void add_variable(const wire<N> &variable) { add_variable(variable.curr); }
    template <size_t N> void add_variable(const memory<N> &variable) {
        add_chunks(variable[0].data, variable.depth * value<N>::chunks);
    }
    void write_record(uint64_t cycle) {
        for (size_t i = 0; i < sources.size(); i++) previous[i] = *sources[i];
        fwrite(&cycle, sizeof cycle, 1, file);
        fwrite(previous.data(), sizeof(chunk_t), previous.size(), file);
    }
    void write_if_changed(uint64_t cycle) {
        chunk_t difference = !cycle;
        for (size_t i = 0; i < sources.size(); i++) difference |= previous[i] ^ *sources[i];
        if (difference) write_record(cycle);
    }
};

struct Recorder {
    FILE *request = fopen("recorder", "r");
    const bool is_enabled = request;
    ChangeLog ports, watched, state;
    uint64_t cycle = 0, next_snapshot = 0;

    explicit Recorder(const cxxrtl_design::p_dut &dut) {
        if (!is_enabled) return;
#define ADD_PORT(member) ports.add_variable(dut.member);
#define ADD_STATE(member) state.add_variable(dut.member);
        PORT_VARIABLES(ADD_PORT) STATE_VARIABLES(ADD_STATE)
        for (uint64_t count = read_number(); count; count--) watched.add_chunks(state.sources[read_number()], 1);
        ports.file = fopen("ports", "wb"), watched.file = fopen("watched", "wb"), state.file = fopen("snapshots", "wb");
        next_snapshot = read_number();
    }
    ~Recorder() {
        if (is_enabled) ports.write_record(cycle);
    }
    uint64_t read_number() {
        unsigned long long number;
        return fscanf(request, "%llu", &number) == 1 ? number : UINT64_MAX;
    }
    // Called just before each rising edge, if `is_enabled`.
    [[gnu::noinline]] void record_cycle() {
        ports.write_if_changed(cycle);
        watched.write_if_changed(cycle);
        if (cycle == next_snapshot) state.write_record(cycle), next_snapshot = read_number();
        cycle++;
    }
};
