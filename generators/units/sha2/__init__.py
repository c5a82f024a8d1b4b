"""SHA-256, SHA-384 and SHA-512: compression functions of several sizes, and the padding in front of them."""

from generators.units.sha2.config import Sha2Config, plan_sha2
from generators.units.sha2.padding import Sha2Unit, build_message_hash, build_sha2_signature

__all__ = ["Sha2Config", "Sha2Unit", "build_message_hash", "build_sha2_signature", "plan_sha2"]
