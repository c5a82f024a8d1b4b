"""The public libraries that have a target name. They are downloaded on demand, and never shipped."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dse.errors import InputError
from dse.flows.asic.liberty.corners import PRIMARY_CORNER
from dse.runtime.cache import get_cache_directory

_OPENSTA_EXAMPLES = (
    "https://raw.githubusercontent.com/parallaxsw/OpenSTA/737b52f33b66e4c2ccc3e3ef22c3adfe9aec8d09/examples/"
)
_OPENROAD_PLATFORMS = (
    "https://raw.githubusercontent.com/The-OpenROAD-Project/OpenROAD-flow-scripts/"
    "81d3e8f335dfeac866a6e60726a3b3be13dd0e12/flow/platforms/"
)


@dataclass(frozen=True)
class PublicLibrary:
    base_url: str
    #: By corner and file name, the file's SHA-256.
    checksums: Mapping[str, Mapping[str, str]]
    dont_use: tuple[str, ...] = ()

    def locate_files(self, name: str) -> dict[str, list[Path]]:
        """Return the files of each corner of the target `name`, downloading those that are not present."""
        return {
            corner: [self._locate_file(name, *entry) for entry in files.items()]
            for corner, files in self.checksums.items()
        }

    def _locate_file(self, name: str, file_name: str, sha256: str) -> Path:
        """Look in ``$DSE_PDK_DIR/name``, in ``$DSE_PDK_DIR``, and in the cache. A copy may be unpacked."""
        if root := os.environ.get("DSE_PDK_DIR"):
            for directory in (Path(root) / name, Path(root)):
                for candidate in (file_name, file_name.removesuffix(".gz")):
                    if (path := directory / candidate).is_file():
                        return path
        if (path := get_cache_directory() / "pdk" / file_name).is_file():
            return path
        import pooch  # slow to import, and needed once

        url = self.base_url + file_name
        try:
            return Path(pooch.retrieve(url, f"sha256:{sha256}", file_name, path.parent))
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot download {url} ({type(error).__name__}). "
                "Download it manually and set DSE_PDK_DIR to its directory, or use the target generic45"
            ) from None


PUBLIC_LIBRARIES = {
    "nangate45": PublicLibrary(
        _OPENSTA_EXAMPLES,
        {
            PRIMARY_CORNER: {
                "nangate45_typ.lib.gz": ("7ee6c11d0c8964f9971ba28b879a6cad28e178f86911adda71ac0672ce00f7ef"),
            }
        },
    ),
    "nangate45-slow": PublicLibrary(
        _OPENSTA_EXAMPLES,
        {
            PRIMARY_CORNER: {
                "nangate45_slow.lib.gz": ("6bb0afb42df14944031c1aa10c49595f41726e867f69e39a411f563c2ae002ec"),
            }
        },
    ),
    "sky130hd": PublicLibrary(
        _OPENSTA_EXAMPLES,
        {
            PRIMARY_CORNER: {
                "sky130hd_tt.lib.gz": ("210e56be3a3a0907b5241a34d277f664cf4b4d91dcb49a27ff813df4406a5889"),
            }
        },
        dont_use=("*_probe*", "*_lpflow_*"),  # test and power-gating cells, not all of which are marked
    ),
    "ihp-sg13g2": PublicLibrary(
        _OPENROAD_PLATFORMS + "ihp-sg13g2/lib/",
        {
            PRIMARY_CORNER: {
                "sg13g2_stdcell_typ_1p20V_25C.lib": (
                    "7677a8918689f452e80405ad16a83e744709342574f2aedcc507c2758986b396"
                ),
            },
            "slow": {
                "sg13g2_stdcell_slow_1p08V_125C.lib": (
                    "1ac6a0301184b3a8aa1a4a01910967f624c8e869517777f529985f11f04588c3"
                ),
            },
        },
    ),
    "gf180": PublicLibrary(
        _OPENROAD_PLATFORMS + "gf180/lib/",
        {
            PRIMARY_CORNER: {
                "gf180mcu_fd_sc_mcu7t5v0__tt_025C_1v80.lib.gz": (
                    "9ffb9d64b8dc3fd200e84e9479ffd4642eb6a0c9429fdb8c4ff756924cfaeed7"
                ),
            },
            "slow": {
                "gf180mcu_fd_sc_mcu7t5v0__ss_125C_1v62.lib.gz": (
                    "3d47bba61e4423892d7184b35c2c847af6ff2710cb156a2231ea8228841c8744"
                ),
            },
        },
    ),
    "asap7": PublicLibrary(
        _OPENROAD_PLATFORMS + "asap7/lib/NLDM/",
        {
            PRIMARY_CORNER: {
                "asap7sc7p5t_AO_RVT_TT_nldm_211120.lib.gz": (
                    "fe9f1c18e88ab129d63ad82adc256f3a85c7e38e47dabbe0a96749b41087dea1"
                ),
                "asap7sc7p5t_INVBUF_RVT_TT_nldm_220122.lib.gz": (
                    "8d6db2c2f83c3c162be54a5e102b2d379fcaaaef2db5f0b1d4152c395d01fea1"
                ),
                "asap7sc7p5t_OA_RVT_TT_nldm_211120.lib.gz": (
                    "bbe6d904d58c7367de1ed7639e4eae386c65fa0a5af26ae62dc5e4e2ec52b08b"
                ),
                "asap7sc7p5t_SEQ_RVT_TT_nldm_220123.lib": (
                    "57a0b403485b99ebd676942af4673ac086b86c7c75fbdc3e5c0038501dd22ba3"
                ),
                "asap7sc7p5t_SIMPLE_RVT_TT_nldm_211120.lib.gz": (
                    "073ac4b6b08f272b6953b0ad54d1d9743767a7d15a0e2964ed86cf44c3dbe00e"
                ),
            }
        },
    ),
}

#: For each library that offers SRAM macros, their directory in ``$DSE_PDK_DIR`` and their files.
PUBLIC_MACROS = {
    "nangate45": (
        "fakeram45",
        PublicLibrary(
            _OPENROAD_PLATFORMS + "nangate45/lib/",
            {
                PRIMARY_CORNER: {
                    "fakeram45_1024x32.lib": (
                        "713385b60a8e3b0268525b6f5b8ebfcf546f7ff4da2270c13c8b26feb9eb3418"
                    ),
                    "fakeram45_128x256.lib": (
                        "768fff11c01f97f6385b5512cd48bf6891765caa73f1c6bada12f3044b8284a0"
                    ),
                    "fakeram45_128x32.lib": (
                        "3a15fb9b8e8b29a4308f0ef0cde52d7ef8e1027ffbdcce998ad47610c5c765de"
                    ),
                    "fakeram45_128x64.lib": (
                        "82ea5c0c24309cb9b175185fbe335f4622060d41937b4055a8cfc0887e51654d"
                    ),
                    "fakeram45_256x32.lib": (
                        "69f18164c84e37486480eaff0461538bd0e32eb7da31588ac5de8fcee516f0ef"
                    ),
                    "fakeram45_256x34.lib": (
                        "a927beee6594a4fdba8d752084c811c525421d644288899d52be813e98d21202"
                    ),
                    "fakeram45_256x48.lib": (
                        "9b814b660708903a56520c0dd9e7c1c55b54181eb2c36eb80b7316968d48a4f1"
                    ),
                    "fakeram45_32x32.lib": (
                        "8b66a6d8205714e968c16f53267fbb368ec212669d05fd61a1663ed5444d6a01"
                    ),
                    "fakeram45_512x64.lib": (
                        "52bec9c35e3ed922459e336aa0e3f9a9e90c1caff6a6d9fff1743902e00e5dce"
                    ),
                    "fakeram45_64x32.lib": (
                        "bcf9eb40daf072b0fdeb1d98f13b0b9cfebc07e446f3c6dadc5702eaa3e9e8a7"
                    ),
                    "fakeram45_64x64.lib": (
                        "8d1b523a1deb90f7790aac4aae3b62a75bd0f3f2fcb3a1ef1fcf70830f76a4a2"
                    ),
                },
            },
        ),
    ),
    "ihp-sg13g2": (
        "ihp-sg13g2",
        PublicLibrary(
            _OPENROAD_PLATFORMS + "ihp-sg13g2/lib/",
            {
                PRIMARY_CORNER: {
                    "RM_IHPSG13_1P_256x48_c2_bm_bist_typ_1p20V_25C.lib": (
                        "59039d282bd8120b718877303c6dd4db6e37dd3199f647349862f04269b7a5cc"
                    ),
                    "RM_IHPSG13_1P_256x64_c2_bm_bist_typ_1p20V_25C.lib": (
                        "d117d4d86a07afd2d5302740fef0f9d1a12277490c600e1f1f7ba4633ca6e50a"
                    ),
                    "RM_IHPSG13_1P_64x64_c2_bm_bist_typ_1p20V_25C.lib": (
                        "6064c5909605d9d4242df1ab3043598e558951122d210c18f12f1ab15badd044"
                    ),
                },
                "slow": {
                    "RM_IHPSG13_1P_256x48_c2_bm_bist_slow_1p08V_125C.lib": (
                        "357710ff1d4cb5d0f84264a7d07d3473ee584441cab363314cf70529912028e4"
                    ),
                    "RM_IHPSG13_1P_256x64_c2_bm_bist_slow_1p08V_125C.lib": (
                        "7838bd8ab993208d100c88445c104f23f1ce1c242f59833e5da48fd1713bdfb9"
                    ),
                    "RM_IHPSG13_1P_64x64_c2_bm_bist_slow_1p08V_125C.lib": (
                        "363a49c4905e0899b1391903b16a37a18ba9db9cafa627f6fc4d9bc6f9e01db0"
                    ),
                },
            },
        ),
    ),
}
