"""The peer, as a user would write it: python opencv_script.py IN OUT. A folder goes through all cores."""

import os
import sys

import cv2


def median(source, target):
    assert cv2.imwrite(target, cv2.medianBlur(cv2.imread(source, cv2.IMREAD_UNCHANGED), 5))


source, target = sys.argv[1:]
if os.path.isdir(source):
    from concurrent.futures import ThreadPoolExecutor

    cv2.setNumThreads(1)
    os.makedirs(target, exist_ok=True)  # noqa: PTH103
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda entry: median(entry.path, f"{target}/{entry.name}"), os.scandir(source)))
else:
    median(source, target)
