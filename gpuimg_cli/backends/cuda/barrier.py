"""A barrier for all the threads of a grid, in a kernel that `launch_cooperative` started.

With it a loop that runs until nothing changes stays on the card. What any thread wrote before the barrier,
every thread sees after it. A `barrier` is one int32 that starts as 0. Each meeting leaves it ready for the
next, so the kernels of a stream may share one.
"""

from .intrinsics import Pointer, atomic_add, atomic_xor, cuda, device, i32, load_fresh

#: From its lowest bit up, the word counts the blocks that have arrived, and those of them that voted. Then
#: it has the verdict of the last meeting, and a bit that flips as each one ends.
_VOTE, _VERDICT, _PHASE = 1 << 14, 1 << 28, 1 << 29


@device
def any_in_grid(barrier: Pointer, vote: bool) -> bool:
    """Wait for all threads, and say whether any of them voted. One thread speaks for each block."""
    ticket = 1 + _VOTE if cuda.syncthreads_or(i32(vote)) else 1
    word = i32(0)
    if cuda.threadIdx.x == 0:
        cuda.threadfence()  # the block's writes come before its arrival
        word = arrived = i32(atomic_add(barrier, 0, ticket) + ticket)
        if arrived & (_VOTE - 1) == cuda.gridDim.x:
            word = i32(~arrived & _PHASE | (_VERDICT if arrived & (_VERDICT - _VOTE) else 0))
            atomic_xor(barrier, 0, arrived ^ word)
        while (word ^ arrived) & _PHASE == 0:
            cuda.nanosleep(0)
            word = load_fresh(barrier, 0)
        cuda.threadfence()  # and its reads after everyone's
    return bool(cuda.syncthreads_or(i32(word & _VERDICT)))


@device
def sync_grid(barrier: Pointer) -> None:
    any_in_grid(barrier, False)
