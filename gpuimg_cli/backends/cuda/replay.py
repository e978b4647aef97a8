"""A stream's plans: recording host code when a key first comes, and replaying it from then on."""

import weakref
from abc import abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from .commands import Block, Command, Copy
from .device import Device
from .plans import NotRepeatable, Plan
from .queue import Queue

_Result = TypeVar("_Result")

#: A stream keeps so many plans, in at most this share of the card's memory. Each kind of image takes one,
#: and one more for each output's encoder.
_MOST_PLANS, _SHARE_FOR_PLANS = 128, 1 / 64


class Replayer(Queue):
    def __init__(self, device: Device, reclaim: Callable[[], None]) -> None:
        super().__init__(device, reclaim)
        #: The least lately used first. None stands for host code that cannot be replayed.
        self.plans: OrderedDict[Hashable, Plan | None] = OrderedDict()
        self._recording: Plan | None = None
        #: The recording's buffers that are still alive. At its end, they are its results.
        self._recorded: weakref.WeakSet[Any] = weakref.WeakSet()

    @property
    def room_for_plans(self) -> float:
        return self.device.memory * _SHARE_FOR_PLANS

    def _add(self, command: Command) -> None:
        if self._recording:
            self._recording.commands.append((self._stage, command))
        else:
            self.queue(self._stage, command)

    def replayed(self, key: Hashable, function: Callable[..., _Result], *inputs: Any) -> _Result:
        if self._recording:
            return function(self, *inputs)
        if plan := self.plans.get(key):
            self.plans.move_to_end(key)
            if self._held:
                self.flush()
            for stage, submit in plan.submits(self.device, inputs):
                self.submit(stage, submit)
            return plan.result
        if key not in self.plans:
            self._keep(key, plan := self._record(function, Plan(inputs)))
        if not plan:
            return function(self, *inputs)
        for stage, command in plan.commands:
            self.queue(stage, command)
        return plan.result

    def redirect(self, block: Block, target: Block) -> bool:
        """Have the work so far write into `target`, a plan's input, in the block's place, if that can be."""
        return self._recording is not None and self._recording.redirect(block, target)

    def wait(self) -> None:
        if self._recording:
            raise NotRepeatable
        super().wait()

    def flush(self) -> None:
        try:
            super().flush()
        except BaseException:  # a plan's constants may be among what is lost
            self.forget_plans()
            raise

    def forget_plans(self) -> None:
        while self.plans:
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        """The card's memory goes in the stream's order, but the host's has to outlast its copies."""
        if plan := self.plans.popitem(last=False)[1]:
            self._in_flight += [command for _, command in plan.commands if isinstance(command, Copy)]

    def make_room(self) -> None:
        self.forget_plans()
        self.flush()
        self.free_dropped()
        super().make_room()

    def _record(self, function: Callable[..., Any], plan: Plan) -> Plan | None:
        self._recording, self._recorded = plan, weakref.WeakSet()
        try:
            plan.result = function(self, *plan.inputs)
            return plan if self._complete(plan) else None
        except NotRepeatable:
            return None
        finally:
            self._recording = None

    @abstractmethod
    def _complete(self, plan: Plan) -> bool:
        """End the recording, and give the plan its memory. False if it is not worth keeping."""

    def _keep(self, key: Hashable, plan: Plan | None) -> None:
        plans, room = self.plans, self.room_for_plans
        plans[key] = plan
        while len(plans) > _MOST_PLANS or sum(each.size for each in plans.values() if each) > room:
            self._forget_oldest()
