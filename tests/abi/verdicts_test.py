"""scripts/abi.py on edited copies of the baseline."""

import re
import runpy
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BASELINE = (HERE / "baseline.txt").read_text()
breaks = runpy.run_path(str(HERE.parents[1] / "scripts" / "abi.py"))["breaks"]

GROWN_TABLE = (r"} pdrt_backend;", r"  void (*extra)(void);\n\g<0>")

# Each is a pattern and its replacement.
COMPATIBLE = {
    "added function": (r"\Z", "void pdrt_extra(void);\n"),
    "grown table": GROWN_TABLE,
    "grown description": (r"} pdrt_device_info;", r"  size_t extra;\n\g<0>"),
    "appended opcode": (r"PDRT_IR_OPCODE_COUNT", r"PDRT_IR_EXTRA, \g<0>"),
    "renamed parameter": (r"(pdrt_vector_slice\(.*?size_t )\w+", r"\1extra"),
}

# Each also has a word that the report must hold.
INCOMPATIBLE = {
    "removed function": (r".* pdrt_vector_slice\(.*\n", "", "pdrt_vector_slice"),
    "removed collective": (r".* pdrt_mpi_\w+\(.*\n", "", "pdrt_mpi_"),
    "narrowed parameter": (r"(pdrt_vector_slice\(.*?)size_t", r"\1uint32_t", "pdrt_vector_slice"),
    "added parameter": (r"(pdrt_vector_slice\(.*)\)", r"\1, int extra)", "pdrt_vector_slice"),
    "other handle": (r"(pdrt_vector_slice\(.*?)pdrt_vector", r"\1pdrt_buffer", "pdrt_vector_slice"),
    "changed enumerator": (r"PDRT_COPY_DEVICE_TO_DEVICE", r"\g<0> = 9", "DEVICE_TO_DEVICE"),
    "inserted opcode": (r"PDRT_IR_ADD,", r"PDRT_IR_EXTRA, \g<0>", "PDRT_IR_ADD"),
    "changed flag": (r"(PDRT_BACKEND_EVENT_TIMED) 1u", r"\1 2u", "PDRT_BACKEND_EVENT_TIMED"),
    "inserted entry": (r".*\(\*copy\)", r"  void (*extra)(void);\n\g<0>", "pdrt_backend"),
    "swapped entries of one type": (
        r"(?s)range_release(.*?)range_unmap",
        r"range_unmap\1range_release",
        "range_",
    ),
    "changed entry": (r"(\(\*stream_create\).*?)uint32_t", r"\1uint64_t", "stream_create"),
    "removed last entry": (r".*\n(} pdrt_backend;)", r"\1", "pdrt_backend"),
    "field in the old padding": (r"} pdrt_device_info;", r"  bool extra;\n\g<0>", "extra"),
    "grown struct without a size": (r"} pdrt_backend_matrix;", r"  size_t extra;\n\g<0>", "extra"),
}


class Verdicts(unittest.TestCase):
    def edited(self, text, pattern, replacement):
        self.assertRegex(text, pattern)
        return re.sub(pattern, replacement, text, count=1)

    def test_additions_pass(self):
        for name, edit in COMPATIBLE.items():
            with self.subTest(name):
                self.assertEqual(breaks(BASELINE, self.edited(BASELINE, *edit)), "")

    def test_breaks_are_named(self):
        for name, (*edit, word) in INCOMPATIBLE.items():
            with self.subTest(name):
                self.assertIn(word, breaks(BASELINE, self.edited(BASELINE, *edit)))

    def test_growth_hides_no_break(self):
        grown = self.edited(BASELINE, *GROWN_TABLE)
        *edit, word = INCOMPATIBLE["changed entry"]
        self.assertIn(word, breaks(BASELINE, self.edited(grown, *edit)))


if __name__ == "__main__":
    unittest.main()
