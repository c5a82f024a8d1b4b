// Runs the example against a model of a 16 MiB SPI NOR flash, from power-up until its decision has settled.
//
// Usage: simulate FILE ADDRESS. The flash holds FILE at ADDRESS, and is erased elsewhere.
// Prints the decision, the cycle at which it was made, and the number of data bytes that the flash sent.
#include "design.cc"

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

// The READ command (0x03) in mode 0: the input is sampled as `sck` rises, and the output changes as it falls.
struct SpiFlash {
    std::vector<char> memory = std::vector<char>(1 << 24, '\xff');
    uint32_t command = 0;
    uint64_t bit_count = 0, sent_bit_count = 0;
    bool previous_sck = false, output = true;

    void update_pins(bool cs_n, bool sck, bool input) {
        if (cs_n) {
            bit_count = 0;
            output = true;
        } else if (sck && !previous_sck) {
            if (bit_count++ < 32) command = command << 1 | input;
            else sent_bit_count++;
        } else if (!sck && previous_sck && bit_count >= 32 && command >> 24 == 0x03) {
            const uint64_t index = bit_count - 32;
            output = memory[(command + index / 8) % memory.size()] >> (7 - index % 8) & 1;
        }
        previous_sck = sck;
    }
};

int main(int, char **arguments) {
    constexpr uint64_t TIMEOUT_CYCLES = 20'000'000, SETTLING_CYCLES = 2'000;
    SpiFlash flash;
    const size_t address = std::stoul(arguments[2]);
    std::ifstream(arguments[1], std::ios::binary).read(&flash.memory[address], flash.memory.size() - address);

    auto &dut = *new cxxrtl_design::p_top;
    std::string decision = "timeout";
    uint64_t decision_cycle = TIMEOUT_CYCLES;
    for (uint64_t cycle = 0; cycle < decision_cycle + SETTLING_CYCLES; cycle++) {
        dut.p_clk.set(false);
        dut.step();
        const bool is_deselected = dut.p_spi____cs__n.get<bool>();
        flash.update_pins(is_deselected, dut.p_spi____sck.get<bool>(), dut.p_spi____copi.get<bool>());
        const bool is_accepted = dut.p_system__reset__n.get<bool>(), is_rejected = dut.p_is__rejected.get<bool>();
        const std::string state = is_accepted == is_rejected || !is_deselected ? "invalid" : is_accepted ? "accepted" : "rejected";
        if (cycle < decision_cycle && (is_accepted || is_rejected)) {
            decision = state;
            decision_cycle = cycle;
        } else if (cycle > decision_cycle && decision != "timeout" && state != decision) {
            decision = "unstable";
        }
        dut.p_spi____cipo.set(flash.output);
        dut.p_clk.set(true);
        dut.step();
    }
    printf("%s %llu %llu\n", decision.c_str(), (unsigned long long)decision_cycle, (unsigned long long)flash.sent_bit_count / 8);
}
