"""Other libraries, over the simulator. Their queued work is done only when someone waits for it."""

import ctypes
from types import SimpleNamespace

import numpy as np
from numpy.lib.array_utils import byte_bounds

from gpuimg_cli.backends.cuda.commands import Copy
from gpuimg_cli.backends.cuda.exchange import dlpack

from ..simulator import SimulatedDevice

STREAM = 77


class SharedDevice(SimulatedDevice):
    def __init__(self, number, kernels):
        super().__init__()
        self.number, self.kernels = number, kernels
        self.queued = []  # on STREAM
        self.lent = []
        self.host_bytes = self.waits = 0
        self.used = set()  # the streams that got work

    def lend(self, array):
        """Kernels can reach the array's own bytes, and not one more."""
        low, high = byte_bounds(array)
        self.allocated[low] = np.ctypeslib.as_array((ctypes.c_uint8 * (high - low)).from_address(low))
        self.lent.append(array)

    def bind(self, command):
        self.host_bytes += command.rows.nbytes if isinstance(command, Copy) else 0
        submit = super().bind(command)

        def in_order(stream):
            self.used.add(stream.value)
            if stream.value == STREAM:
                self.wait_for_all()
            submit(stream)

        return in_order

    def record(self, stream, event):
        event.stream = stream.value

    def await_event(self, stream, event):
        self.awaited = stream.value, getattr(event, "stream", None)
        if self.awaited[1] == STREAM:
            self.wait_for_all()

    def wait(self, stream, event, patient=False):
        self.waits += 1

    def wait_for_all(self):
        while self.queued:
            self.queued.pop(0)()

    def card_of(self, address):
        return self.number


class Producer:
    def __init__(self, device, array):
        self.device, self.array = device, array
        device.lend(array)


class ByInterface(Producer):
    """Like Numba's arrays."""

    @property
    def __cuda_array_interface__(self):
        return self.array.__array_interface__ | {"stream": STREAM}


class ByCapsule(Producer):
    def __dlpack_device__(self):
        return dlpack.CUDA, self.device.number

    def __dlpack__(self, *, stream, max_version=None):
        self.device.wait_for_all()
        return self.array.__dlpack__(max_version=max_version)


class ByOldCapsule(ByCapsule):
    def __dlpack__(self, stream):
        return super().__dlpack__(stream=stream)


class Tensor(Producer):
    is_cuda, is_nested, requires_grad, layout = True, False, False, "strided"

    def __init__(self, device, array):
        super().__init__(device, array)
        self.shape, self.dtype = array.shape, f"torch.{array.dtype}"

    def get_device(self):
        return self.device.number

    def resolve_neg(self):
        return self

    def data_ptr(self):
        return self.array.ctypes.data

    def stride(self):
        return [stride // self.array.itemsize for stride in self.array.strides]


TORCH = SimpleNamespace(
    Tensor=Tensor,
    strided="strided",
    cuda=SimpleNamespace(current_stream=lambda number: SimpleNamespace(cuda_stream=STREAM)),
)


class CupyArray(Producer):
    def __init__(self, device, array):
        super().__init__(device, array)
        self.shape, self.strides, self.dtype = array.shape, array.strides, array.dtype
        self.data = SimpleNamespace(ptr=array.ctypes.data, device_id=device.number)


#: Card 0 is the current one, and each card has a current stream of its own.
CUPY = SimpleNamespace(
    ndarray=CupyArray,
    cuda=SimpleNamespace(get_current_stream=lambda number=0: SimpleNamespace(ptr=STREAM + number)),
)


def consume(result, max_version=(1, 0), **keywords):
    """NumPy as the consumer: it shares the result's memory, and calls the capsule's deleter in the end."""
    capsule = result.__dlpack__(stream=STREAM, max_version=max_version, **keywords)
    assert ("dltensor_versioned" in repr(capsule)) == bool(max_version)
    tensor = dlpack.tensor_in(capsule)
    assert (tensor.device_type, tensor.device) == result.__dlpack_device__()
    tensor.device_type, tensor.device = dlpack.CPU, 0
    return np.from_dlpack(SimpleNamespace(__dlpack__=lambda **_: capsule))
