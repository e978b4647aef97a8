import warnings

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import encaps, uid

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats import jpeg_pixels, logs
from gpuimg_cli.model import Display
from tests.formats.dicom_files import ENCODERS, blank, image, item, store
from tests.formats.helpers import assert_same, convert, load, noise, read

LOSSLESS = [
    *uid.UncompressedTransferSyntaxes,
    *(uid.RLELossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.HTJ2KLossless),
]
STORED = np.uint16([[0, 1, 3], [1024, 2000, 4095]])


def each(syntaxes):
    return pytest.mark.parametrize("syntax", syntaxes, ids=lambda syntax: syntax.keyword)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.dcm"


@each(LOSSLESS)
def test_three_frames_are_a_stack_however_they_are_stored(path, syntax):
    frames = noise((3, 6, 7), "uint16")
    stack = load(store(path, image(frames, syntax)))
    assert (stack.spec.shape, stack.spec.dtype, stack.notices) == (frames.shape, "uint16", ())
    assert_same(stack.array(), frames)


@each(LOSSLESS)
@pytest.mark.parametrize("mask", [0xFFF, 0xFFFF])
def test_twelve_signed_bits_get_their_sign(path, syntax, mask):
    values = np.int16([[-2048, -1, 0, 2047]])
    stored = values.view(np.uint16) & mask
    store(path, image(stored, syntax, BitsStored=12, HighBit=11, PixelRepresentation=1))
    assert_same(read(path), values)


@each(LOSSLESS)
@pytest.mark.parametrize("high_bit", [12, 15])
@pytest.mark.parametrize("values", [np.int16([[-2048, -1, 0, 2047]]), STORED], ids=["signed", "unsigned"])
def test_a_value_ends_at_the_high_bit(path, syntax, high_bit, values):
    cells = (values.view(np.uint16) & 0xFFF) << (high_bit - 11) | 1
    signed = int(values.dtype.kind == "i")
    store(path, image(cells, syntax, BitsStored=12, HighBit=high_bit, PixelRepresentation=signed))
    assert_same(read(path), values)


def test_a_high_bit_that_cannot_be_right_is_ignored(path):
    for high_bit in 0, 16, None:
        assert_same(read(store(path, image(STORED, BitsStored=12, HighBit=high_bit))), STORED)
    frame = encaps.encapsulate([imagecodecs.jpeg8_encode(STORED, lossless=True, bitspersample=12)])
    store(path, image(STORED, uid.JPEGLosslessSV1, BitsStored=12, HighBit=15, PixelData=frame))
    assert_same(read(path), STORED)


def test_padding_is_no_frame(path):
    stack = load(store(path, image(np.uint8([[7]]))))
    assert (stack.array().tolist(), stack.notices) == ([[7]], ())


def test_twelve_bit_jpeg(path):
    stored = noise((9, 9), "uint16") >> 4
    store(path, image(stored, uid.JPEGExtended12Bit, BitsStored=12, HighBit=11))
    np.testing.assert_allclose(read(path).astype(int), stored, atol=3)


def test_float_pixels(path):
    dataset = image(STORED, BitsAllocated=32, FloatPixelData=(STORED / np.float32(8)).tobytes())
    del dataset.PixelData, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation
    assert_same(read(store(path, dataset)), STORED / np.float32(8))


@pytest.mark.parametrize(
    ("slope", "intercept", "dtype"),
    [
        (1, 0, "uint16"),
        (1, -1024, "int16"),
        (1, 28672, "int16"),
        (1, 28673, "int32"),
        (-1, -28673, "int16"),
        (10**6, 0, "float64"),
        (0.5, -1024, "float64"),
        (1, 0.25, "float64"),
    ],
)
def test_slope_and_intercept_lose_nothing(path, slope, intercept, dtype):
    source = formats.inspect(store(path, image(STORED, RescaleSlope=slope, RescaleIntercept=intercept)))
    values = source.array()
    assert_same(values, (STORED * float(slope) + intercept).astype(dtype))
    assert source.nbytes >= values.nbytes


def test_a_frames_own_functional_group_comes_before_the_shared_one(path):
    def group(slope, intercept, **more):
        line = item(RescaleSlope=slope, RescaleIntercept=intercept)
        return item(PixelValueTransformationSequence=[line], **more)

    shared = group(2, -5, FrameVOILUTSequence=[item(WindowCenter=40, WindowWidth=400)])
    groups = {
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": [item(), group(0.25, 1)],
    }
    stack = load(store(path, image(np.stack([STORED] * 2), **groups)))
    assert_same(stack.array(), np.stack([STORED * 2.0 - 5, STORED * 0.25 + 1]))
    assert stack.spec.display.window == (40, 400)


def test_a_modality_table_is_applied(path):
    table = item()
    table.add_new("LUTDescriptor", "US", [3, 1, 16])
    table.add_new("LUTData", "US", [500, 60, 7])
    assert read(store(path, image(STORED, ModalityLUTSequence=[table]))).tolist() == [[500, 500, 7], [7] * 3]


@each(uid.UncompressedTransferSyntaxes)
@pytest.mark.parametrize("first", [("SS", -32768), ("US", 32768)])
def test_a_signed_table_of_65536_entries(path, syntax, first):
    values, entries, table = np.int16([[-32768, -1, 0, 32767]]), noise(65536, "uint16"), item()
    table.add_new("LUTDescriptor", first[0], [0, first[1], 16])
    table.add_new("LUTData", "OW", entries.astype("<u2" if syntax.is_little_endian else ">u2").tobytes())
    store(path, image(values, syntax, ModalityLUTSequence=[table]))
    assert_same(read(path), entries[None, [0, 32767, 32768, 65535]])


@pytest.mark.parametrize("entries", [bytes([9, 8, 7, 0]), bytes([9, 0, 8, 0, 7, 0])])
def test_a_table_of_bytes(path, entries):
    table = item()
    table.add_new("LUTDescriptor", "US", [3, 0, 8])
    table.add_new("LUTData", "OW", entries)
    assert_same(read(store(path, image(STORED, ModalityLUTSequence=[table]))), np.uint8([[9, 8, 7], [7] * 3]))


def test_a_slope_of_zero_is_damage(path):
    with pytest.raises(FileError, match="its slope is 0"):
        read(store(path, image(STORED, RescaleSlope=0)))


@pytest.mark.parametrize(
    ("elements", "display"),
    [
        ({}, Display()),
        ({"WindowCenter": [40, -600], "WindowWidth": [400, 1500]}, Display((40, 400))),
        ({"WindowCenter": 0, "WindowWidth": 0}, Display()),
        ({"WindowCenter": "", "WindowWidth": 5}, Display()),
        ({"colours": "MONOCHROME1"}, Display(inverted=True)),
    ],
)
def test_how_to_show_it_leaves_the_values_alone(path, elements, display):
    stack = load(store(path, image(STORED, **elements)))
    assert stack.spec.display == display
    assert_same(stack.array(), STORED)


def test_a_palette_gives_colours_or_indices(path):
    indices, colours = noise((4, 5)), noise((256, 3), "uint16")
    dataset = image(indices, colours="PALETTE COLOR")
    for name, column in zip(("Red", "Green", "Blue"), colours.T, strict=True):
        dataset.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{name}PaletteColorLookupTableData", "OW", column.tobytes())
    assert_same(read(store(path, dataset)), colours[indices])
    assert_same(read(path, indices=True), indices)


def test_colours_come_as_rgb(path):
    rgb = noise((2, 8, 9, 3))
    ybr = pydicom.pixels.convert_color_space(rgb, "RGB", "YBR_FULL")
    planar = {"PlanarConfiguration": 1, "PixelData": np.moveaxis(rgb, -1, 1).tobytes()}
    for dataset, error in [
        (image(rgb, colours="RGB", **planar), 0),
        (image(rgb, uid.JPEGLSLossless, "RGB", PlanarConfiguration=1), 0),
        (image(rgb, uid.JPEG2000Lossless, "RGB", PhotometricInterpretation="YBR_RCT"), 0),
        (image(ybr, colours="YBR_FULL"), 1),
        (image(rgb, uid.JPEGBaseline8Bit, "YBR_FULL"), 4),
    ]:
        np.testing.assert_allclose(read(store(path, dataset)).astype(int), rgb, atol=error)


@pytest.mark.parametrize(
    ("options", "segment"),
    [
        ({"subsampling": "444"}, b"\0\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0"),
        ({"subsampling": "444"}, b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\1"),
        ({"subsampling": "422"}, b""),
        ({"subsampling": "444", "colorspace": "RGB", "outcolorspace": "RGB"}, b""),
    ],
    ids=["JFIF", "Adobe", "subsampled", "truly RGB"],
)
def test_a_jpeg_labelled_as_rgb_is_converted_if_it_is_ybr(path, options, segment):
    rgb = np.full((16, 16, 3), (200, 30, 90), np.uint8)
    data = bytes(imagecodecs.jpeg8_encode(rgb, 100, **options))
    frame = encaps.encapsulate([data[:2] + segment + data[data.index(b"\xff\xdb") :]])
    store(path, image(rgb, uid.JPEGBaseline8Bit, "RGB", PixelData=frame))
    np.testing.assert_allclose(read(path).astype(int), rgb, atol=2)


@pytest.mark.skipif(not jpeg_pixels.simplejpeg, reason="simplejpeg is not installed")
@each([uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLosslessSV1])
def test_a_corrupt_jpeg_frame_is_an_error(path, syntax):
    stored = noise((80, 90)) if syntax == uid.JPEGBaseline8Bit else noise((80, 90), "uint16") >> 4
    frame = bytes(ENCODERS[syntax](stored))
    frames = encaps.encapsulate([frame, frame[:2000] + b"\x33" * 500 + frame[2000:]])
    with pytest.raises(FileError, match="its pixel data is corrupt"):
        read(store(path, image(np.stack([stored] * 2), syntax, PixelData=frames)))


@pytest.mark.parametrize("name", ["IM0001", "1.2.840.113619.2.55", "scan.DCM", "scan.bak"])
def test_any_name_will_do(tmp_path, name):
    assert formats.is_image(store(tmp_path / name, image(STORED)))
    assert_same(read(tmp_path / name), STORED)


@pytest.mark.parametrize("implicit", [True, False])
@pytest.mark.parametrize("name", ["a.dcm", "IM0001"])
def test_an_old_file_without_a_preamble(tmp_path, name, implicit):
    scan, plan = image(STORED, ImageType=["ORIGINAL", "PRIMARY"]), blank(uid.RTPlanStorage)
    for dataset, path in (scan, tmp_path / name), (plan, tmp_path / f"plan-{name}"):
        del dataset.file_meta
        dataset.save_as(path, implicit_vr=implicit, little_endian=True)
        assert formats.is_image(path) == (dataset is scan)
    assert_same(read(tmp_path / name), STORED)


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("DICOMDIR", uid.MediaStorageDirectoryStorage, "a DICOMDIR has no pixels; name its folder"),
        ("plan.dcm", uid.RTPlanStorage, "RT Plan objects have no pixels"),
        ("SR0001", uid.BasicTextSRStorage, "Basic Text SR objects have no pixels"),
    ],
)
def test_an_object_without_pixels_is_no_image(tmp_path, name, kind, message):
    assert not formats.is_image(store(tmp_path / name, blank(kind)))
    with pytest.raises(FileError, match=message):
        formats.inspect(tmp_path / name)


@pytest.mark.parametrize("kind", [uid.MRImageStorage, uid.RTDoseStorage, uid.SegmentationStorage])
def test_an_image_that_lost_its_pixels_is_not_passed_over(path, kind):
    assert formats.is_image(store(path, blank(kind)))
    with pytest.raises(FileError, match="no pixels"):
        formats.inspect(path)


def test_what_is_not_read_is_named(path):
    video = image(STORED, uid.MPEG4HP41, PixelData=encaps.encapsulate([b"film"]))
    with pytest.raises(FileError, match=r"MPEG-4.* is not read; export it uncompressed"):
        formats.inspect(store(path, video))
    with pytest.raises(FileError, match=r"HSV.* are not read"):
        formats.inspect(store(path, image(noise((2, 2, 3)), colours="RGB", PhotometricInterpretation="HSV")))


@each([uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
def test_more_frames_than_stated_are_named_and_fewer_are_an_error(path, syntax):
    dataset = image(np.stack([STORED] * 3), syntax, NumberOfFrames=2, BurnedInAnnotation="YES")
    dataset.add_new(0x6002_3000, "OW", bytes(2))
    frames, overlays, burned = load(store(path, dataset)).notices
    assert frames.endswith("left unread (1)")
    assert overlays == "overlays were left unread (1)"
    assert "identifies the patient" in burned
    dataset.NumberOfFrames = 4
    with pytest.raises(FileError, match="cut off"):
        read(store(path, dataset))


@each(ENCODERS)
def test_half_a_frame_or_one_of_another_size_is_an_error(path, syntax):
    stored = noise((40, 50), "uint16") >> 4 if syntax == uid.JPEGExtended12Bit else noise((40, 50))
    frame = bytes(ENCODERS[syntax](stored))
    half = encaps.encapsulate([frame[: len(frame) // 2] + b"\xff\xd9"])
    with pytest.raises(FileError, match="is damaged"):
        read(store(path, image(stored, syntax, PixelData=half)))
    with pytest.raises(FileError, match="not of the size that the header states"):
        read(store(path, image(stored, syntax, Rows=50, Columns=40)))


@pytest.mark.parametrize("suffix", [".tif", ".fits", ".npy", ".png"])
def test_no_patient_data_leaves(path, suffix):
    assert b"Doe" in store(path, image(STORED)).read_bytes()
    convert(load(path), path.with_suffix(suffix))
    assert b"Doe" not in path.with_suffix(suffix).read_bytes()


def test_only_the_codecs_warnings_are_dropped():
    with warnings.catch_warnings(record=True, action="always") as caught:
        with logs.captured():
            warnings.warn("Doe^Jane", stacklevel=1)
        warnings.warn("the caller's", stacklevel=1)
    assert [str(warning.message) for warning in caught] == ["the caller's"]


def test_a_deflated_file_whose_end_is_still_zeros_is_cut_off(tmp_path):
    path = store(
        tmp_path / "a.dcm", image(noise((64, 64), "uint16") >> 12, uid.DeflatedExplicitVRLittleEndian)
    )
    data = path.read_bytes()
    path.write_bytes(data[:-500].ljust(len(data), b"\0"))
    with pytest.raises(FileError, match="cut off"):
        read(path)
