"""The encodings in which editors and spreadsheets save text."""

from idme_asp.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def is_plain(sample: bytes) -> bool:
    return sample.isascii() and b"\0" not in sample


def encoding_of(sample: bytes, where: str) -> str:
    """The first that fits. `sample` ends with a whole character."""
    if is_plain(sample):
        return "utf-8"
    from charset_normalizer import from_bytes

    fitting = {match.encoding: match for match in from_bytes(sample, threshold=99, cp_isolation=ENCODINGS)}
    name = next((name for name in ENCODINGS if name in fitting), None)
    if name is None or "\0" in str(fitting[name]):
        raise InputError(f"{where}: this is no text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return "utf-8-sig" if name == "utf_8" else name
