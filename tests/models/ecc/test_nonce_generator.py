"""The generator's scripts give the candidates of RFC 6979, and masks that depend on all that they should."""

import random
from types import SimpleNamespace

import pytest

from models.ecc.ecdsa import NonceSource, generate_nonce_candidates
from models.ecc.nonce_generator import CLEAR_SCRIPT, GeneratorCommand, GeneratorScript, GeneratorState


def load_generator(**inputs):
    state = GeneratorState()
    state.registers.update({"priv_key": 3, "msg_hash": 4, "nonce": 5} | inputs)
    return state


@pytest.mark.parametrize("source", [NonceSource.HEDGED, NonceSource.DETERMINISTIC])
@pytest.mark.parametrize("order_bits", [5, 8, 9, 17, 32, 161, 256, 257, 384, 385, 512, 521])
def test_candidates_match_reference_with_masks_drawn_between(order_bits, source):
    rng, order = random.Random(order_bits), 2**order_bits - 1
    key, digest, nonce = (rng.randrange(order) for _ in range(3))
    expected = generate_nonce_candidates(
        SimpleNamespace(n=order), key, digest, nonce if source == NonceSource.HEDGED else None
    )
    state = load_generator(priv_key=key, msg_hash=digest, nonce=nonce)
    state.run_script(CLEAR_SCRIPT)
    for command in (GeneratorCommand.DERIVE, GeneratorCommand.RETRY, GeneratorCommand.RETRY):
        assert state.run_script(GeneratorScript(command, order_bits, source)) == next(expected)
        state.run_script(GeneratorScript(GeneratorCommand.SIGNING_MASK, order_bits, source))


@pytest.mark.parametrize("order_bits", [256, 521])
@pytest.mark.parametrize(
    ("command", "source", "secret_inputs"),
    [
        (GeneratorCommand.SIGNING_MASK, NonceSource.HEDGED, ("priv_key", "msg_hash", "nonce")),
        (GeneratorCommand.SIGNING_MASK, NonceSource.DETERMINISTIC, ("priv_key", "msg_hash", "nonce")),
        (GeneratorCommand.SIGNING_MASK, NonceSource.EXTERNAL, ("nonce",)),
        (GeneratorCommand.KEY_MASK, NonceSource.HEDGED, ("priv_key",)),
    ],
)
def test_masks_depend_on_counter_and_on_both_ends_of_each_input(command, source, secret_inputs, order_bits):
    changes = [{name: value} for name in secret_inputs for value in (0, 1, 2 ** (order_bits - 1))]
    masks = []
    for change in changes:
        state = load_generator(**change)
        if command == GeneratorCommand.SIGNING_MASK and source != NonceSource.EXTERNAL:
            state.run_script(GeneratorScript(GeneratorCommand.DERIVE, order_bits, source))
        masks += [state.run_script(GeneratorScript(command, order_bits, source)) for _ in range(2)]
    assert len(set(masks)) == len(masks)
    assert order_bits - 4 < max(masks).bit_length() <= order_bits
