"""How a part of the check ends by itself when its time is up."""

OUT_OF_TIME_STATUS = 3
OVERTIME_SECONDS = 30  # less than `check` grants, so that a case that hangs can still be named


class OutOfTime(Exception):
    pass


def exit_status(failed: bool, complete: bool) -> int:
    if failed:
        return 1
    return 0 if complete else OUT_OF_TIME_STATUS
