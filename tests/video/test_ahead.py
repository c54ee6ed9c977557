import threading
from itertools import count

import pytest

from gaitscope.errors import InputError
from gaitscope.video.ahead import read_ahead


@pytest.fixture(autouse=True)
def several_cores(monkeypatch):
    monkeypatch.setattr("cv2.getNumThreads", lambda: 2)


def test_items_come_in_order_and_an_error_in_its_place():
    def frames():
        yield from range(20)
        raise InputError("damaged")

    read = read_ahead(frames(), 4)
    assert [next(read) for _ in range(20)] == list(range(20))
    with pytest.raises(InputError, match="damaged"):
        next(read)


def test_it_reads_only_so_far_and_stops_when_dropped():
    before, endless = threading.active_count(), count()
    read = read_ahead(endless, 4)
    assert next(read) == 0
    read.close()
    assert next(endless) <= 5
    assert threading.active_count() <= before
