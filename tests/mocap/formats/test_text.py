"""TRC and Nexus CSV, as people save them."""

import numpy as np
import pytest

from gaitscope.errors import InputError
from gaitscope.mocap.formats import read_recording

PATHS = {"LASI": np.arange(30.0).reshape(10, 3) / 7, "Knä": np.arange(30.0).reshape(10, 3) - 9.5}
EXPECTED = 1000 * np.stack(list(PATHS.values()), axis=1)
FORMS = {
    "as written": lambda text, separator: text,
    "windows": lambda text, separator: text.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": lambda text, separator: text.encode("utf-16"),
    "european": lambda text, separator: text.replace(separator, ";").replace(".", ","),
    "padded": lambda text, separator: text.replace("\n", separator * 3 + "\n\n"),
    "title": lambda text, separator: "Session 4\n\n" + text,
    "quoted": lambda text, separator: '"' + text.replace(separator, f'"{separator}"').replace("\n", '"\n"') + '"\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form, trc_text, nexus_text, saved):
    trc = read_recording(saved("göng.TRC", FORMS[form](trc_text(PATHS), "\t")))
    nexus = read_recording(saved("walk.csv", FORMS[form](nexus_text(PATHS), ",")))
    for recording, start in (trc, 0), (nexus, 2):
        assert recording.positions == pytest.approx(EXPECTED)
        assert recording.labels[1].endswith("Knä")
        assert (recording.rate_hz, recording.unit_m, recording.times[0]) == (50, 0.001, start)


def test_short_rows_and_skipped_frames_are_gaps(trc_text, saved):
    lines = trc_text(PATHS).splitlines(keepends=True)
    lines[8] = "\t".join(lines[8].split("\t")[:5]) + "\n"
    del lines[10]
    unseen = np.isnan(read_recording(saved("walk.trc", "".join(lines))).positions[..., 0])
    assert np.argwhere(unseen).tolist() == [[2, 1], [4, 0], [4, 1]]


def test_the_time_column_outweighs_a_stale_rate(trc_text, saved):
    path = saved("walk.trc", trc_text(PATHS).replace("50\t50", "200\t200"))
    assert read_recording(path).rate_hz == pytest.approx(50)
    assert read_recording(path, fps=60).rate_hz == 60


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-30], "cut short"),
        (lambda text: text[: text.index("\n5\t") - 2], "cut short"),
        (lambda text: text.replace("142.85714", "1,142.857"), "line 7: '1,142.857'"),
        (lambda text: text.replace("\n3\t", "\n2\t"), "do not rise"),
        (lambda text: text.replace("\n10\t", "\n900000000\t"), "past the limit"),
        (lambda text: text.replace("0.080", "0.130"), "not evenly spaced"),
    ],
)
def test_damage_is_named(damage, message, trc_text, saved):
    with pytest.raises(InputError, match=message):
        read_recording(saved("walk.trc", damage(trc_text(PATHS))))


def test_other_csv_files_are_told_apart(nexus_text, saved):
    with pytest.raises(InputError, match="no Trajectories sections; it holds devices, model outputs"):
        read_recording(saved("walk.csv", nexus_text(PATHS).replace("Trajectories", "Model Outputs")))
    with pytest.raises(InputError, match="not a Vicon Nexus export"):
        read_recording(saved("list.csv", "path,person\na.c3d,ana\n"))


def test_a_time_stamp_column_is_passed_over(trc_text, saved):
    rows = [line.split("\t") for line in trc_text(PATHS).splitlines()]
    for row, cell in zip(rows[3:], ["Timestamp", "", "", *["1700000000123"] * 10], strict=True):
        row.insert(2, cell)
    text = "".join("\t".join(row) + "\n" for row in rows)
    assert read_recording(saved("walk.trc", text)).positions == pytest.approx(EXPECTED)


@pytest.mark.parametrize("rows", [[4], [3, 4]], ids=["axes", "axes and labels"])
@pytest.mark.parametrize("between_labels", ["\t\t\t", "\t"])
def test_an_indented_heading_shifts_no_column(rows, between_labels, trc_text, saved):
    lines = trc_text(PATHS).splitlines(keepends=True)
    lines[3] = lines[3].replace("\t\t\t", between_labels)
    for row in rows:
        cells = lines[row].split("\t")
        lines[row] = "\t".join([*cells[:2], "", *cells[2:]])
    recording = read_recording(saved("walk.trc", "".join(lines)))
    assert recording.labels == tuple(PATHS)
    assert recording.positions == pytest.approx(EXPECTED)
