// Records toggle counts and observed signals, relative to a reference operation, which is the first.
//
// The n-th cycle that an operation spends on an instruction is aligned with the reference's n-th cycle on it. Traces
// therefore realign after a wait or a branch whose length depends on a public value.
//
// The file `probes` has a line for each signal: 1 for a port with fields or 0 for a register, and its path. The first
// is the instruction register. For each operation but the reference, the response has these 32-bit values: the number
// of toggle bins, the number of events, each bin, and each event as a cycle, a lane and a value.
#pragma once

#include "campaign_host.h"

#include <unordered_map>

struct LeakageRecorder {
    static constexpr size_t MAX_TOGGLE_BINS = 16384;
    struct Field {
        const uint32_t *chunk;
        unsigned shift;
    };
    // The reference's cycles on one instruction, and how many of them the current operation has used.
    struct InstructionCycles {
        std::vector<uint32_t> cycles;
        size_t used_count = 0;
    };
    CampaignHost &host;
    std::vector<const cxxrtl::debug_item *> instruction_parts;
    std::vector<std::vector<Field>> lanes;  // up to 32 bits of one signal each
    std::unordered_map<uint64_t, InstructionCycles> cycles_by_instruction;
    std::vector<uint32_t> reference_values, reference_toggles;
    Response response;

    explicit LeakageRecorder(CampaignHost &host) : host(host) {
        std::ifstream file("probes");
        bool is_port;
        for (std::string path; file >> is_port && getline(file >> std::ws, path);) {
            std::vector<const cxxrtl::debug_item *> found;
            for (const auto &[name, parts] : host.state.items.table)
                for (const auto &part : parts)
                    if (is_port ? name.starts_with(path + "_") : Probes::is_within(name, path) && Probes::holds_state(part))
                        found.push_back(&part);
            if (found.empty()) report_violation(0, path.c_str(), " is an observed signal, but the RTL has no such signal");
            if (instruction_parts.empty()) {
                instruction_parts = found;
                add_lane(path);  // this lane has no fields: it is 1 in the first cycle of an instruction
            } else {
                add_signal(path, found);
            }
        }
    }
    void add_lane(const std::string &path) {
        lanes.emplace_back();
        printf("lane %s\n", path.c_str());
    }
    void add_signal(const std::string &path, const std::vector<const cxxrtl::debug_item *> &parts) {
        unsigned used_bits = 32;
        for (const auto *part : parts)
            for (size_t bit = 0; bit < part->width; bit += 32) {
                const unsigned width = std::min<size_t>(32, part->width - bit);
                if (used_bits + width > 32) add_lane(path), used_bits = 0;
                lanes.back().push_back({part->curr + bit / 32, used_bits});
                used_bits += width;
            }
    }

    // A lane's sample is its new value in a cycle in which it changes, and otherwise 0. An event is a sample XOR the
    // reference's, unless that is 0. Held and constant values therefore take no space.
    void run_operation(size_t index) {
        const size_t cycle_count = reference_toggles.size(), bin_cycles = cycle_count / MAX_TOGGLE_BINS + 1;
        std::vector<uint32_t> bins((cycle_count + bin_cycles - 1) / bin_cycles), samples(reference_values.size());
        std::vector<uint32_t> previous_values(lanes.size());
        Snapshot previous_state = host.state.save_snapshot();
        for (auto &[_, entry] : cycles_by_instruction) entry.used_count = 0;
        InstructionCycles *entry = nullptr;
        uint64_t previous_instruction = 0;
        host.run_operation(index, [&](uint64_t cycle) {
            uint64_t instruction = 0;
            for (const auto *part : instruction_parts) instruction = Probes::hash_item(instruction, *part);
            const bool is_new_instruction = std::exchange(previous_instruction, instruction) != instruction || !entry;
            if (is_new_instruction) entry = &cycles_by_instruction[instruction];
            const uint32_t toggle_count = host.state.count_toggles(previous_state);
            if (index == 0) {
                entry->cycles.push_back(cycle);
                reference_toggles.push_back(toggle_count);
                samples.resize((cycle + 1) * lanes.size());
            }
            const bool is_aligned = entry->used_count < entry->cycles.size();
            const size_t aligned_cycle = is_aligned ? entry->cycles[entry->used_count++] : 0;
            for (size_t lane = 0; lane < lanes.size(); lane++) {
                uint32_t value = 0;
                for (auto [chunk, shift] : lanes[lane]) value |= *chunk << shift;
                const bool has_changed = std::exchange(previous_values[lane], value) != value;
                if (is_aligned) samples[aligned_cycle * lanes.size() + lane] = lane ? has_changed * value : is_new_instruction;
            }
            if (index && is_aligned) bins[aligned_cycle / bin_cycles] += toggle_count - reference_toggles[aligned_cycle];
        });
        if (index) return write_trace(bins, samples);
        reference_values = std::move(samples);
        printf("bin_cycles %zu\n", reference_toggles.size() / MAX_TOGGLE_BINS + 1);
    }

    void write_trace(const std::vector<uint32_t> &bins, const std::vector<uint32_t> &samples) {
        std::vector<uint32_t> events;
        for (size_t i = 0; i < samples.size(); i++)
            if (const uint32_t difference = samples[i] ^ reference_values[i])
                events.insert(events.end(), {uint32_t(i / lanes.size()), uint32_t(i % lanes.size()), difference});
        const std::vector<uint32_t> header = {uint32_t(bins.size()), uint32_t(events.size() / 3)};
        for (const auto *values : {&header, &bins, &std::as_const(events)}) fwrite(values->data(), 4, values->size(), response.file);
    }
};
