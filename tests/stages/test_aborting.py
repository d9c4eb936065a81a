import itertools
import threading
import time

from stages.support import aborting


def test_a_call_is_made_again_though_the_reason_to_give_way_passed_while_it_stopped():
    looks, calls = itertools.count(), []

    def model():
        calls.append(stopped := threading.Event())
        with aborting.watched(stopped.set):
            if len(calls) == 1:
                assert stopped.wait(10)
                time.sleep(20 * aborting.POLL_S)
                raise RuntimeError("it was told to stop")

    with aborting.abortable(aborting.never, gives_way=lambda: bool(calls) and next(looks) == 1):
        aborting.giving_way(model)
    assert len(calls) == 2
