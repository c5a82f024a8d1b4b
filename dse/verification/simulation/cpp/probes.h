// Observes the internal state of a CXXRTL model for the leakage check. Enabled unless the file `probes` is empty.
//
// That file has the cycle count of zeroization, and then a line for each register or instance to trace: a ceiling
// for its values (0 for none), and its path. A report has a hash of the trace since the previous report, and a
// hash of each register and memory.
#pragma once

#ifdef WITH_PROBES

#include <fstream>
#include <string>

struct Probes {
    cxxrtl::debug_items items;
    std::vector<std::pair<const cxxrtl::debug_item *, uint32_t>> traced;
    uint64_t wipe_cycles = 0, hash = 0;
    bool is_enabled;

    explicit Probes(SimulationModel &model) {
        std::ifstream file("probes");
        is_enabled = bool(file >> wipe_cycles);
        model.dut->debug_info(&items, nullptr, "");
        uint32_t ceiling;
        for (std::string path; file >> ceiling && getline(file >> std::ws, path);) {
            const size_t previous_count = traced.size();
            for (const auto &[name, parts] : items.table)
                for (const auto &part : parts)
                    if (is_within(name, path) && holds_state(part)) traced.emplace_back(&part, ceiling);
            if (traced.size() == previous_count)
                report_violation(0, path.c_str(), " is a traced signal, but the RTL has no such register");
        }
    }
    // Whether `name` is the signal `path`, a slice of it, or a signal inside the instance `path`.
    static bool is_within(const std::string &name, const std::string &path) {
        return name == path || name.starts_with(path + "[") || name.starts_with(path + " ");
    }
    static bool holds_state(const cxxrtl::debug_item &item) {
        return item.type == cxxrtl::debug_item::MEMORY || item.flags & cxxrtl::debug_item::DRIVEN_SYNC;
    }
    static uint64_t hash_item(uint64_t hash, const cxxrtl::debug_item &item) {
        for (size_t i = 0; i < (item.width + 31) / 32 * item.depth; i++)
            hash = SplitMix64{hash ^ item.curr[i]}.draw_word();
        return hash;
    }
    void record_trace() {
        for (auto [item, ceiling] : traced)
            hash = ceiling ? SplitMix64{hash ^ std::min(*item->curr, ceiling)}.draw_word() : hash_item(hash, *item);
    }
    void print_report(const char *event) {
        if (!is_enabled) return;
        printf("probe %s %llx trace\n", event, (unsigned long long)std::exchange(hash, 0));
        for (const auto &[name, parts] : items.table)
            for (const auto &part : parts)
                if (holds_state(part))
                    printf("probe %s %llx %s\n", event, (unsigned long long)hash_item(0, part), name.c_str());
    }
};

#else

struct Probes {
    static constexpr bool is_enabled = false;
    static constexpr uint64_t wipe_cycles = 0;

    explicit Probes(SimulationModel &) {}
    void record_trace() {}
    void print_report(const char *) {}
};

#endif
