"""Parents. The pixels of each pair of a label and a parent are counted in a hash table, and the most win.

A pair's key is its label, and below that 32 bits of its parent's key, flipped. An empty slot has 0.
"""

from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    atomic_compare_swap,
    atomic_max,
    count_ones,
    device,
    grid_stride,
    i32,
    i64,
    kernel,
    load_fresh,
    split,
    strided,
    u32,
    unrolled,
)
from ...backends.cuda.keys import to_key
from .kernels import first_object, load_labels
from .layout import CROWDED, HIGHEST, PARENT_FIELDS, PATCH_HEIGHT, PATCH_WIDTH, PRESENT, WINNER


@unrolled
def paired(label: Any, parent: Any, parents: Pixels) -> tuple[Any, Any]:
    """The pair's key, and a hash of it."""
    flipped = u32(to_key(parent, parents.data.dtype) ^ 0xFFFFFFFF)
    mixed = u32(u32(label) * 0x9E3779B1 + flipped)
    for factor in 0x85EBCA6B, 0xC2B2AE35:  # MurmurHash3's last step
        mixed = u32((mixed ^ mixed >> 16) * factor)
    return i64(label) << 32 | i64(flipped), mixed ^ mixed >> 16


@device
def find_slot(keys: Pointer, slots: int, tries: int, key: int, hashed: int) -> int:
    """The pair's slot, or -1. A slot that is taken stays so, and so all threads get the same answer."""
    for attempt in strided(0, tries, 1):
        slot = i32((i64(hashed) + attempt) & (slots - 1))
        holder = load_fresh(keys, slot)
        if holder == 0:
            holder = atomic_compare_swap(keys, slot, 0, key)
        if holder == 0 or holder == key:
            return slot
    return i32(-1)


@kernel
def count(
    labels: Pixels, parents: Pixels, table: Pointer, room: int,
    keys: Pointer, counts: Pointer, slots: int, tries: int,
) -> None:  # fmt: skip
    """A thread owns a patch, and votes once for each pair in it. A label above `room` gets no vote."""
    across, highest = i32((labels.width - 1) // PATCH_WIDTH + 1), i64(0)
    for place in grid_stride(across * ((labels.height - 1) // PATCH_HEIGHT + 1)):
        row, column = split(place, across)
        x, y = i32(column * PATCH_WIDTH), i32(row * PATCH_HEIGHT)
        patch, rest = load_labels(labels, x, y)
        under, covered = load_labels(parents, x, y)
        while rest:
            label, pixels = first_object(labels, x, y, patch, rest)
            rest, highest = u32(rest ^ pixels), max(highest, i64(u32(label)))
            if 0 < label <= room:
                table[i64(label) * PARENT_FIELDS + PRESENT] = 1
                voters = u32(pixels & covered)
                while voters:
                    parent, shared = first_object(parents, x, y, under, voters)
                    voters = u32(voters ^ shared)
                    key, hashed = paired(label, parent, parents)
                    slot = find_slot(keys, slots, tries, key, hashed)
                    if slot >= 0:
                        atomic_add(counts, slot, count_ones(shared))
                    else:
                        table[CROWDED] = 1
    if highest and highest > load_fresh(table, HIGHEST):  # atomics on one address queue up: only news is sent
        atomic_max(table, HIGHEST, highest)


@kernel
def elect(keys: Pointer, counts: Pointer, slots: int, table: Pointer) -> None:
    """A thread owns a slot."""
    for slot in grid_stride(slots):
        key = keys[slot]
        if key != 0:
            atomic_max(table, (key >> 32) * PARENT_FIELDS + WINNER, i64(counts[slot]) << 32 | i64(u32(key)))
