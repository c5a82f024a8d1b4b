// Runs signings for a fault campaign or a leakage campaign, in CXXRTL. The stimulus is that of core_bench.cc.
//
// Arguments: slot size in bytes, maximum cycles of an operation, cycles of zeroization, seed, number of faults.
// The faults are spread evenly over the operations. If the file `probes` is not empty, leakage is recorded instead.

#include "bench.h"
#include "probes.h"

#include "fault_injector.h"
#include "leakage_recorder.h"

int main(int, char **argv) {
#define COUNT_INPUT(index, port) +1
    const Stimulus stimulus(1 INPUTS(COUNT_INPUT), atoll(argv[1]));
    const uint64_t operation_count = stimulus.count_records() - 1, fault_count = atoll(argv[5]);
    CampaignHost host{stimulus, uint64_t(atoll(argv[2]))};
    host.apply_reset(atoll(argv[3]));
    LeakageRecorder recorder(host);
    FaultInjector injector{host, SplitMix64{uint64_t(atoll(argv[4]))}};
    host.state.print_layout();
    for (uint64_t index = 0; index < operation_count; index++)
        if (recorder.lanes.empty()) injector.run_operation(index, (fault_count + index) / operation_count);
        else recorder.run_operation(index);
}
