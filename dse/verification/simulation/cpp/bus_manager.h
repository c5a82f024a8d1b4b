// Reads and writes on a simulated core's bus, one at a time.
//
// The including file defines BUS_AXI4_LITE, BUS_APB or BUS_WISHBONE, and also SET(port, value),
// GET(port), and EDGE(statements), which runs the statements just before a rising edge of the clock.
#pragma once

#include <cstdint>

struct BusResponse {
    uint32_t data = 0;
    bool has_error = false, is_complete = false;
};

// Well above the longest wait of every wrapper, which is a write while a SHA-2 unit compresses a block.
static const int BUS_TIMEOUT_CYCLES = 4096;

#if defined(BUS_AXI4_LITE)

inline void bus_idle() {
    SET(s_axi_awvalid, 0), SET(s_axi_wvalid, 0), SET(s_axi_arvalid, 0), SET(s_axi_bready, 1), SET(s_axi_rready, 1);
}

inline BusResponse bus_transfer(bool write, uint32_t offset, uint32_t data) {
    BusResponse transfer;
    bool address_valid = true;
    SET(s_axi_awaddr, offset), SET(s_axi_araddr, offset), SET(s_axi_wdata, data), SET(s_axi_wstrb, 15);
    for (int i = 0; i < BUS_TIMEOUT_CYCLES && !transfer.is_complete; i++) {
        SET(s_axi_awvalid, address_valid && write), SET(s_axi_wvalid, address_valid && write);
        SET(s_axi_arvalid, address_valid && !write);
        EDGE(address_valid = address_valid && !GET(s_axi_awready) && !GET(s_axi_arready);
             transfer.is_complete = write ? GET(s_axi_bvalid) : GET(s_axi_rvalid);
             transfer.has_error = write ? GET(s_axi_bresp) : GET(s_axi_rresp);
             transfer.data = GET(s_axi_rdata));
    }
    bus_idle();
    return transfer;
}

#elif defined(BUS_APB)

inline void bus_idle() { SET(s_apb_psel, 0), SET(s_apb_penable, 0); }

inline BusResponse bus_transfer(bool write, uint32_t offset, uint32_t data) {
    BusResponse transfer;
    SET(s_apb_psel, 1), SET(s_apb_pwrite, write), SET(s_apb_paddr, offset), SET(s_apb_pwdata, data);
    SET(s_apb_pstrb, write ? 15 : 0);
    EDGE();
    SET(s_apb_penable, 1);
    for (int i = 0; i < BUS_TIMEOUT_CYCLES && !transfer.is_complete; i++)
        EDGE(transfer.is_complete = GET(s_apb_pready); transfer.has_error = GET(s_apb_pslverr);
             transfer.data = GET(s_apb_prdata));
    bus_idle();
    return transfer;
}

#elif defined(BUS_WISHBONE)

inline void bus_idle() { SET(wb_cyc, 0), SET(wb_stb, 0); }

inline BusResponse bus_transfer(bool write, uint32_t offset, uint32_t data) {
    BusResponse transfer;
    SET(wb_cyc, 1), SET(wb_stb, 1), SET(wb_we, write), SET(wb_adr, offset / 4), SET(wb_dat_w, data), SET(wb_sel, 15);
    for (int i = 0; i < BUS_TIMEOUT_CYCLES && !transfer.is_complete; i++)
        EDGE(transfer.has_error = GET(wb_err);
             transfer.is_complete = transfer.has_error || GET(wb_ack);
             transfer.data = GET(wb_dat_r));
    bus_idle();
    return transfer;
}

#endif
