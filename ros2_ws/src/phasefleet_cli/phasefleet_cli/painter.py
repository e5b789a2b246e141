"""Drawing a run's picture in a second process, which loads Matplotlib while the first loads numba and runs."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from phasefleet.results.folder import RunFolder


@contextmanager
def painter(folder: RunFolder) -> Iterator[None]:
    """The picture is drawn if the block ends well. Enter this before any thread starts, since it forks."""
    waiting, ready = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(ready)
            from phasefleet.report.picture import draw_picture

            if os.read(waiting, 1):
                draw_picture(folder)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    try:
        yield
        os.write(ready, b"!")
    finally:
        os.close(ready)
        os.close(waiting)
        os.waitpid(child, 0)
