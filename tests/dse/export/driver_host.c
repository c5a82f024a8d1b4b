/* Calls the driver for each line of its input: a function's name, and three arguments in hex or as "-".
 * Each argument is in a heap block of exactly its size, so that a sanitizer detects any overread. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ecdsa_core.h"

ecdsa_core_device simulated_device(void);

static ecdsa_core_bytes read_argument(void) {
    static char digits[20000];
    if (scanf("%19999s", digits) != 1) exit(2);
    const size_t size = strlen(digits) / 2;
    uint8_t *data = size ? malloc(size) : NULL;
    for (size_t i = 0; i < size; i++) sscanf(digits + 2 * i, "%2hhx", data + i);
    return (ecdsa_core_bytes){data, size};
}

/* Calls the function `name` of those that do not wait. They share one operation. */
static ecdsa_core_result call_nonblocking(const char *name, const ecdsa_core_device *device, ecdsa_core_bytes a,
                                          ecdsa_core_bytes b, ecdsa_core_bytes c, uint8_t *output) {
    static ecdsa_core_operation operation;
    ecdsa_core_result result = {0};
    if (!strcmp(name, "probe")) result.code = ecdsa_core_probe(device);
    if (!strcmp(name, "abort")) result.code = ecdsa_core_abort(device);
    if (!strcmp(name, "enable")) ecdsa_core_enable_interrupt(device, true);
    if (!strcmp(name, "irq"))
        result.code = device->read(NULL, ECDSA_CORE_IRQ_PENDING) & device->read(NULL, ECDSA_CORE_IRQ_ENABLE);
    if (!strcmp(name, "wait"))
        while (device->read(NULL, ECDSA_CORE_STATUS) & ECDSA_CORE_STATUS_BUSY) {}
    if (!strcmp(name, "raw_start")) result = ecdsa_core_verify_raw_start(&operation, device, a, b, c);
    if (!strcmp(name, "der_start")) result = ecdsa_core_verify_der_start(&operation, device, a, b, c);
    if (!strcmp(name, "collect")) result = ecdsa_core_collect(&operation);
#ifdef ECDSA_CORE_COMMAND_MESSAGE
    if (!strcmp(name, "raw_init")) result = ecdsa_core_verify_raw_init(&operation, device, a, b);
    if (!strcmp(name, "der_init")) result = ecdsa_core_verify_der_init(&operation, device, a, b);
    if (!strcmp(name, "update")) result = ecdsa_core_update(&operation, a);
    if (!strcmp(name, "end")) result = ecdsa_core_end_message(&operation);
    if (!strcmp(name, "final")) result = ecdsa_core_verify_final(&operation);
#endif
#ifdef ECDSA_CORE_COMMAND_SIGN
    if (!strcmp(name, "sign_start")) result = ecdsa_core_sign_start(&operation, device, a.data, b.data, c);
    if (!strcmp(name, "derive_start")) result = ecdsa_core_derive_start(&operation, device, a.data);
    if (!strcmp(name, "collect_signature")) result = ecdsa_core_collect_signature(&operation, output);
    if (!strcmp(name, "collect_key")) result = ecdsa_core_collect_key(&operation, output);
#ifdef ECDSA_CORE_COMMAND_MESSAGE
    if (!strcmp(name, "sign_init")) result = ecdsa_core_sign_init(&operation, device, a.data, b.data);
    if (!strcmp(name, "sign_final")) result = ecdsa_core_sign_final(&operation, output);
#endif
#endif
    (void)output;
    return result;
}

int main(void) {
    ecdsa_core_device device = simulated_device();
    for (char name[32]; scanf("%31s", name) == 1;) {
        const ecdsa_core_bytes a = read_argument(), b = read_argument(), c = read_argument();
        uint8_t output[ECDSA_CORE_KEY_BYTES + 2] = {0};
        ecdsa_core_result result = call_nonblocking(name, &device, a, b, c, output);
#ifdef ECDSA_CORE_COMMAND_CURVE
        if (!strcmp(name, "curve")) device = ecdsa_core_select_curve(device, a.data[0]);
#endif
        if (!strcmp(name, "der")) result = ecdsa_core_verify_der(&device, a, b, c);
        if (!strcmp(name, "raw")) result = ecdsa_core_verify_raw(&device, a, b, c);
#ifdef ECDSA_CORE_COMMAND_SIGN
        if (!strcmp(name, "sign")) result = ecdsa_core_sign(&device, a.data, b.data, c, output);
        if (!strcmp(name, "derive")) result = ecdsa_core_derive(&device, a.data, output);
        if (!strcmp(name, "reconstruct")) result = ecdsa_core_reconstruct(&device, a, b, c.data, output);
#endif
        printf("%d %lx ", ecdsa_core_accepted(result), (unsigned long)result.code);
        for (size_t i = 0; i < sizeof output; i++) printf("%02x", output[i]);
        puts("");
        free((void *)a.data), free((void *)b.data), free((void *)c.data);
    }
}
