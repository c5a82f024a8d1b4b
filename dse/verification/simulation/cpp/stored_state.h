// The flip-flops and memories of a CXXRTL model as one array of 32-bit chunks, to save, restore, compare and flip.
#pragma once

#include <bit>
#include <string>

using Snapshot = std::vector<uint32_t>;

struct StoredState {
    // A register, a slice of one, or a memory. Its chunks begin at `offset` in a snapshot.
    struct Element {
        const std::string *name;
        const cxxrtl::debug_item *item;
        size_t offset, chunk_count;
    };
    cxxrtl::debug_items items;
    std::vector<Element> elements;
    size_t chunk_count = 0, bit_count = 0;

    explicit StoredState(SimulationModel &model) {
        model.dut->debug_info(&items, nullptr, "");
        for (const auto &[name, parts] : items.table)
            for (const auto &part : parts)
                if (Probes::holds_state(part)) {
                    elements.push_back({&name, &part, chunk_count, (part.width + 31) / 32 * part.depth});
                    chunk_count += elements.back().chunk_count;
                    bit_count += part.width * part.depth;
                }
    }
    Snapshot save_snapshot() const {
        Snapshot snapshot(chunk_count);
        for (const auto &element : elements)
            std::copy_n(element.item->curr, element.chunk_count, &snapshot[element.offset]);
        return snapshot;
    }
    // A register that is not enabled keeps its `next` value, so both copies are written.
    void restore_snapshot(const Snapshot &snapshot) {
        for (const auto &element : elements)
            for (uint32_t *chunks : {element.item->curr, element.item->next})
                if (chunks) std::copy_n(&snapshot[element.offset], element.chunk_count, chunks);
    }
    // Returns the position in a snapshot of stored bit `index`, which is below `bit_count`.
    size_t locate_bit(size_t index) const {
        for (const auto &element : elements) {
            const size_t width = element.item->width, element_bits = width * element.item->depth;
            if (index < element_bits) return 32 * (element.offset + index / width * ((width + 31) / 32)) + index % width;
            index -= element_bits;
        }
        abort();
    }
    // Returns the number of bits that differ from `previous`, and updates `previous`.
    uint32_t count_toggles(Snapshot &previous) const {
        uint32_t toggle_count = 0, *old_chunk = previous.data();
        for (const auto &element : elements)
            for (const uint32_t *chunk = element.item->curr, *end = chunk + element.chunk_count; chunk < end; chunk++, old_chunk++)
                if (*chunk != *old_chunk) toggle_count += std::popcount(*chunk ^ std::exchange(*old_chunk, *chunk));
        return toggle_count;
    }
    void print_layout() const {
        for (const auto &[name, item, offset, _] : elements)
            printf("element %zu %zu %zu %zu %s\n", offset, item->width, item->lsb_at,
                   item->type == cxxrtl::debug_item::MEMORY ? item->depth : 0, name->c_str());
    }
};
