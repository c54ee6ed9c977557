import io
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from gaitscope import codec
from gaitscope.body_model import Motion
from gaitscope.codec import DamagedError, from_compact, from_npz, to_compact, to_npz


@dataclass(frozen=True)
class Part:
    values: np.ndarray
    label: str | None = None


@dataclass(frozen=True)
class Whole:
    parts: tuple[Part, ...]
    by_name: dict[str, Part]


@pytest.mark.parametrize(("pack", "unpack"), [(to_npz, from_npz), (to_compact, from_compact)])
@given(
    values=arrays.arrays(
        st.sampled_from(["f8", "f4", ">f8", "i8", "u1", "?"]), arrays.array_shapes(min_dims=0, min_side=0)
    ),
    label=st.none() | st.text(),
)
def test_nested_values_come_back_exactly(pack, unpack, values, label):
    whole = unpack(Whole, pack(Whole((Part(values, label),), {"a": Part(values.T)})))
    np.testing.assert_array_equal(whole.parts[0].values, values, strict=True)
    np.testing.assert_array_equal(whole.by_name["a"].values, values.T, strict=True)
    assert whole.parts[0].label == label


def test_numpy_opens_the_archive(motion):
    np.testing.assert_array_equal(np.load(io.BytesIO(to_npz(motion)))["root"], motion.root)


def test_a_pickled_array_is_refused():
    member, forged = io.BytesIO(), io.BytesIO()
    np.save(member, np.array([{}], dtype=object), allow_pickle=True)
    with zipfile.ZipFile(forged, "w") as archive:
        archive.writestr("values.npy", member.getvalue())
        archive.writestr("fields.json", '{"values": {"$array": "values"}}')
    with pytest.raises(DamagedError, match="pickle"):
        from_npz(Part, forged.getvalue())


def test_an_archive_past_the_limit_is_refused_unpacked(monkeypatch):
    monkeypatch.setattr(codec, "MAX_UNPACKED_MB", 1)
    with pytest.raises(DamagedError, match="more than 1 MB"):
        from_npz(Part, to_npz(Part(np.zeros(2_000_000, np.uint8))))


def test_any_damaged_byte_is_refused_or_harmless(motion):
    short = motion[:2]
    whole = to_npz(short)
    for place in range(0, len(whole), 3):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]):
            with suppress(DamagedError):
                assert to_npz(from_npz(Motion, damaged)) == whole


def test_fields_with_defaults_need_not_be_stored():
    @dataclass(frozen=True)
    class Later(Part):
        errors: dict[str, float] = field(default_factory=dict)
        notes: tuple[str, ...] = ()
        spread: np.ndarray | None = None

    old = from_npz(Later, to_npz(Part(np.ones(2))))
    assert (old.errors, old.notes, old.spread) == ({}, (), None)
    new = from_npz(Later, to_npz(Later(np.ones(2), None, {"a": 0.5}, ("b",), np.zeros(1))))
    assert (new.errors, new.notes, new.spread.tolist()) == ({"a": 0.5}, ("b",), [0])
