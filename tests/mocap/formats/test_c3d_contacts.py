import struct

import numpy as np
import pytest

from gaitscope.body_model import Contact
from gaitscope.mocap import read_motion
from gaitscope.mocap.formats import read_recording

PATHS = {"LASI": np.arange(300.0).reshape(100, 3) + 1}


@pytest.mark.parametrize(
    ("context", "label"),
    [("Left", "Foot Strike"), ("Left", "Foot Strike1"), ("", "LHS"), ("LHS", " "), ("Left", "mFS"), ("Left", "eFS")],
)
def test_spellings_of_a_strike(context, label, c3d_bytes, saved):
    path = saved("walk.c3d", c3d_bytes(PATHS, edit=lambda file: file.add_event([0, 0.5], context, label)))
    assert read_recording(path).contacts == (Contact("left", "strike", 0.5, "file"),)
    assert read_recording(path, fps=100).contacts[0].time == 0.25


def test_a_measured_event_replaces_its_estimate(c3d_bytes, saved):
    def annotate(file):
        for time, label in [(0.5, "eFO"), (0.5625, "mFO"), (1.5, "eFO")]:
            file.add_event([0, time], "Right", label)

    contacts = read_recording(saved("walk.c3d", c3d_bytes(PATHS, edit=annotate))).contacts
    assert [(contact.kind, contact.time) for contact in contacts] == [("toe_off", 0.5625), ("toe_off", 1.5)]


def test_events_in_the_header(c3d_bytes, saved):
    content = bytearray(c3d_bytes(PATHS))
    content[300:302], content[304:312], content[396:404] = b"\2\0", struct.pack("<2f", 0.25, 0.5), b"STRTRTO "
    assert read_recording(saved("walk.c3d", bytes(content))).contacts == (Contact("right", "toe_off", 0.5, "file"),)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_plate_gives_times_and_the_centre_of_pressure(sign, c3d_bytes, saved):
    def add_plate(file):
        weight = sign * 600.0 * ((np.arange(1000) >= 200) & (np.arange(1000) < 550))
        file["parameters"]["ANALOG"]["RATE"]["value"] = [500]
        file["parameters"]["ANALOG"]["LABELS"]["value"] = ["Fx", "Fy", "Fz", "Mx", "My", "Mz"]
        file["data"]["analogs"] = np.outer([0, 0, 1, 50, -100, 0], weight)[None] + 7
        corners = np.array([[1200.0, 300, 0], [800, 300, 0], [800, -300, 0], [1200, -300, 0]])
        plate = file["parameters"]["FORCE_PLATFORM"]
        plate["USED"]["value"], plate["TYPE"]["value"] = np.array([1]), np.array([2])
        plate["CHANNEL"]["value"] = np.arange(1, 7)[:, None]
        plate["CORNERS"]["value"], plate["ORIGIN"]["value"] = corners.T[..., None], np.zeros((3, 1))

    contacts = read_recording(saved("walk.c3d", c3d_bytes(PATHS, edit=add_plate))).contacts
    assert [(contact.kind, contact.time, contact.source) for contact in contacts] == [
        ("strike", 0.4, "plates"),
        ("toe_off", 1.1, "plates"),
    ]
    np.testing.assert_allclose(contacts[0].position, [1100, 50, 0], atol=2)


@pytest.mark.parametrize("name", ["btk_Gait", "btk_PiG_Motion3_FF", "ezc3d_Qualisys", "ezc3d_BTS"])
def test_real_plates_are_struck_under_a_heel(name, data):
    motion = read_motion(data / "mocap" / "formats" / f"{name}.c3d")
    strikes = [contact for contact in motion.contacts if (contact.source, contact.kind) == ("plates", "strike")]
    assert len(strikes) >= 2
    for strike in strikes:
        row = np.abs(motion.times - strike.time).argmin()
        heels = np.array([motion.point(f"{side}_heel")[row] for side in ("left", "right")])
        assert np.linalg.norm(heels - strike.position, axis=1).min() < 0.08
