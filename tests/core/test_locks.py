import threading
import time

from vortex_core.locks import SharedLock


def test_one_who_waits_to_be_alone_goes_after_old_sharers_and_before_new_ones():
    lock, order = SharedLock(), []

    def enter(way, name):
        with way():
            order.append(name)

    writer = threading.Thread(target=enter, args=(lock.alone, "alone"), daemon=True)
    latecomer = threading.Thread(target=enter, args=(lock.shared, "late"), daemon=True)
    with lock.shared():
        writer.start()
        while not lock._claims:
            time.sleep(0.001)
        latecomer.start()
        latecomer.join(0.05)
        enter(lock.shared, "again")
    writer.join()
    latecomer.join()
    assert order == ["again", "alone", "late"]
