"""TIFFs as laboratories save them give the values that their own programs measure, and keep their meaning."""

import math
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import gpuimg_cli as gpuimg
from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from tests.formats.helpers import assert_same, convert, load, noise, read

IMAGEJ = "ImageJ=1.54f\n"
STORAGE = pytest.mark.parametrize(
    "storage",
    [{}, {"compression": "lzw"}, {"byteorder": ">", "rowsperstrip": 2}, {"tile": (16, 16)}],
    ids=str,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def write(path, pixels, **options):
    tifffile.imwrite(path, pixels, **{"photometric": "minisblack", "metadata": None, **options})
    return path


def rewrite_tag(path, code, change):
    """`change` maps the tag's entry, in each page. Little-endian classic TIFF."""
    data = bytearray(path.read_bytes())
    with tifffile.TiffFile(path) as tiff:
        for at in [page.tags[code].offset for page in tiff.pages]:
            data[at : at + 12] = change(data[at : at + 12])
    path.write_bytes(data)


def drop_tag(path, code):
    rewrite_tag(path, code, lambda entry: struct.pack("<H", 65100) + entry[2:])


def ome_xml(shape, name, uuid="1", root=""):
    data = "".join(
        f'<TiffData FirstT="{t}" IFD="{t}" PlaneCount="1">'
        f'<UUID FileName="{name}">urn:uuid:{uuid}</UUID></TiffData>'
        for t in range(shape[0])
    )
    return (
        f'<?xml version="1.0"?><OME {root}><Image><Pixels DimensionOrder="XYCZT" Type="uint8" SizeC="1" '
        f'SizeZ="1" SizeT="{shape[0]}" SizeY="{shape[1]}" SizeX="{shape[2]}" PhysicalSizeX="0.5">{data}'
        "</Pixels></Image></OME>"
    )


@pytest.mark.parametrize("root", ["", 'UUID="urn:uuid:1"', 'UUID="urn:uuid:2"'])
@pytest.mark.parametrize("shape", [(3, 6, 7), (3, 700, 700)])
def test_a_renamed_ome_file_gives_its_own_pixels(tmp_path, monkeypatch, shape, root):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "run.ome.tif", ~noise(shape), description=ome_xml(shape, "run.ome.tif", "3"))
    path = write(tmp_path / "renamed.tif", noise(shape), description=ome_xml(shape, "run.ome.tif", root=root))
    assert_same(read(path), noise(shape))
    assert gpuimg.describe(path)["axes"] == ("time", "y", "x") and gpuimg.describe(path)["spacing"][2] == 0.5


@STORAGE
@pytest.mark.parametrize("shape", [(6, 7), (3, 6, 7)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("photometric", ["palette", "miniswhite"])
def test_a_lookup_table_changes_no_value(path, storage, shape, dtype, photometric):
    table = (
        {"colormap": noise((3, 256 ** np.dtype(dtype).itemsize), "uint16")}
        if photometric == "palette"
        else {}
    )
    description = IMAGEJ + "images=3\nslices=3\n" * (len(shape) == 3)
    write(path, noise(shape, dtype), photometric=photometric, description=description, **table, **storage)
    assert_same(read(path), noise(shape, dtype))


def test_nor_does_it_in_an_ome_file(path):
    description = ome_xml((2, 6, 7), "a.tif")
    write(
        path,
        noise((2, 6, 7)),
        photometric="palette",
        colormap=noise((3, 256), "uint16"),
        description=description,
    )
    assert_same(read(path), noise((2, 6, 7)))


@STORAGE
@pytest.mark.parametrize(
    ("lines", "stored", "function", "dtype"),
    [
        ("cf=0\nc0=-32768.0\nc1=1.0", "uint16", lambda x: x - 32768, "int16"),
        ("cf=0\nc0=-33792.0\nc1=1.0", "uint16", lambda x: x - 33792, "int32"),
        ("cf=0\nc0=0.0\nc1=1.0", "uint8", lambda x: x, "uint8"),
        ("cf=1\nc0=1\nc1=0.5\nc2=0.25", "uint8", lambda x: 1 + x / 2 + x * x / 4, "float32"),
        ("cf=0\nc0=-9\nc1=1\nzeroclip=true", "uint8", lambda x: np.maximum(x - 9, 0), "uint8"),
        ("cf=0\nc0=-32768.0\nc1=1.0", "int16", lambda x: x, "int16"),
    ],
)
def test_imagejs_calibration_is_applied(path, storage, lines, stored, function, dtype):
    values = noise((2, 6, 7), stored)
    write(path, values, description=f"{IMAGEJ}images=2\nslices=2\n{lines}\n", **storage)
    assert_same(read(path), function(values.astype(float)).astype(dtype))
    assert_same(read(convert(load(path), path.with_name("b.tif"))), read(path))


def test_a_calibration_that_is_not_known_gets_a_notice(path):
    write(path, noise((6, 7)), description=f"{IMAGEJ}cf=8\nc0=1\n")
    assert "calibration function 8 is not applied" in load(path).notices[0]


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize("shape", [(6, 7), (2, 6, 7), (6, 7, 3)])
@pytest.mark.parametrize("code", [262, 279])
def test_a_tag_that_goes_without_saying_may_be_missing(path, compression, shape, code):
    colours = "rgb" if shape[-1] == 3 else "minisblack"
    for rows in [6] if compression and code == 279 else [6, 4]:
        write(path, noise(shape), photometric=colours, compression=compression, rowsperstrip=rows)
        drop_tag(path, code)
        if compression and code == 279:
            with pytest.raises(FileError, match="TIFF file is"):
                read(path)
        else:
            assert_same(read(path), noise(shape))


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("shape", [(6, 7), (3, 6, 7)])
@pytest.mark.parametrize("code", [65000, 315])
@pytest.mark.parametrize(
    "damage", [lambda entry: entry[:8] + b"\0\0\1\0", lambda entry: entry[:2] + b"\x63\0" + entry[4:]]
)
def test_a_broken_tag_that_the_pixels_do_not_need(path, compression, shape, code, damage):
    write(path, noise(shape), compression=compression, extratags=[(code, "s", 0, "a camera's notes", False)])
    rewrite_tag(path, code, damage)
    assert_same(read(path), noise(shape))
    assert load(path).notices == (f"its tag {code} is damaged, and was left unread",)


@STORAGE
@pytest.mark.parametrize("shape", [(6, 7), (3, 6, 7), (12, 6, 7)])
def test_a_description_that_came_from_another_stack(path, storage, shape):
    with tifffile.TiffWriter(path, byteorder=storage.get("byteorder")) as writer:
        for plane in noise(shape).reshape(-1, 6, 7):
            options = {key: value for key, value in storage.items() if key != "byteorder"}
            writer.write(
                plane, description=f"{IMAGEJ}images=10\nslices=5\nchannels=2\n", metadata=None, **options
            )
    assert_same(read(path), noise(shape))
    assert "speaks of 10 planes" in load(path).notices[0]


def test_one_page_with_the_xml_of_its_stack(path):
    assert_same(read(write(path, noise((6, 7)), description=ome_xml((4, 6, 7), "a.tif"))), noise((6, 7)))


@STORAGE
def test_one_page_with_the_shape_of_its_stack(path, storage):
    write(path, noise((6, 7)), description='{"shape": [10, 6, 7], "axes": "ZYX"}', **storage)
    assert_same(read(path), noise((6, 7)))
    assert "speaks of 10 planes" in load(path).notices[0]


def test_axes_that_leave_out_planes_lose_none_in_silence(path):
    write(path, noise((6, 6, 7)), description=f"{IMAGEJ}images=6\nchannels=2\nslices=2\n")
    assert_same(read(path), noise((6, 6, 7)))
    assert "speaks of 4 planes" in load(path).notices[0]
    write(path, noise((5, 6, 7)), description=ome_xml((2, 6, 7), "a.tif"))
    assert load(path).notices == ("pages that its OME metadata does not list were left unread (3)",)


def test_a_lone_strip_whose_count_was_left_at_zero(path):
    rewrite_tag(write(path, noise((6, 7))), 279, lambda entry: entry[:8] + bytes(4))
    assert_same(read(path), noise((6, 7)))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(FileError, match="cut off"):
        read(path)


def page_by_page(path, planes, **options):
    with tifffile.TiffWriter(path) as writer:
        for plane in planes:
            writer.write(plane, metadata=None, **options)


STACKS = {
    "pages": page_by_page,
    "deflated pages": lambda path, planes: page_by_page(path, planes, compression="zlib"),
    "shaped": lambda path, planes: tifffile.imwrite(path, planes, photometric="minisblack"),
    "imagej": lambda path, planes: tifffile.imwrite(path, planes, imagej=True),
    "ome": lambda path, planes: tifffile.imwrite(path, planes, ome=True, photometric="minisblack"),
    "big": lambda path, planes: write(path, planes, bigtiff=True),
    "libtiff": lambda path, planes: Image.fromarray(planes[0]).save(
        path, save_all=True, append_images=[*map(Image.fromarray, planes[1:])], compression="tiff_lzw"
    ),
}


def directories(path):
    """Where each page's last entry starts, and where its link to the next page does."""
    with tifffile.TiffFile(path) as tiff:
        starts = [max(tag.offset for tag in page.aspage().tags) for page in tiff.pages]
        return [(start, start + tiff.tiff.tagsize) for start in starts]


@pytest.mark.parametrize("kind", STACKS)
@pytest.mark.parametrize("filler", [b"", b"\0"])
def test_a_stack_whose_copy_broke_off_loses_no_plane_in_silence(path, kind, filler):
    """Two cuts leave what a whole file could be, and only with zeros for the rest.

    One that spares a directory's entries but not its link leaves a shorter stack with padding: a notice.
    One that spares the last directory's entries leaves a black end of the last plane, if that lies behind.
    """
    STACKS[kind](path, planes := noise((3, 9, 11)) | 1)
    data, ends = path.read_bytes(), directories(path)
    near_links = {cut for entry, link in ends for cut in (entry + 2, entry + 3, link, link + 1)}
    for cut in sorted({*range(8, len(data), 13), *near_links}):
        path.write_bytes(data[:cut] + filler * (len(data) - cut))
        try:
            source = load(path)
        except FileError:
            continue
        if (found := source.array()).shape != planes.shape:
            assert filler and any(entry + 2 < cut <= link for entry, link in ends), cut
            assert "check that it was copied to its end" in source.notices[0], cut
        elif not np.array_equal(found, planes):
            assert filler and kind == "pages" and cut > ends[-1][0] + 2, cut
            assert np.array_equal(found[:-1], planes[:-1]), cut


def test_nor_does_it_lose_its_axes_in_silence(path):
    tifffile.imwrite(path, noise((2, 2, 6, 7)), ome=True, metadata={"axes": "TZYX"})
    data = path.read_bytes()
    path.write_bytes(data[:-100].ljust(len(data), b"\0"))
    with pytest.raises(FileError, match="cut off"):
        read(path)
    path.write_bytes(data[: data.index(b"<?xml")].ljust(len(data), b"\0"))
    assert "check that it was copied to its end" in load(path).notices[0]


@pytest.mark.parametrize("kind", STACKS)
def test_a_whole_stack_may_end_in_black_or_in_padding(path, kind):
    STACKS[kind](path, planes := noise((3, 40, 50)) * np.uint8([1, 1, 0])[:, None, None])
    assert not load(path).notices
    path.write_bytes(path.read_bytes() + bytes(512))
    assert_same(read(path), planes)


@pytest.mark.parametrize("imagej", [True, False])
def test_a_cut_stack_that_has_one_page_is_no_stale_description(path, imagej):
    tifffile.imwrite(path, noise((5, 9, 11)), imagej=imagej, truncate=True)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(FileError, match="TIFF file is"):
        read(path)


DEFLATED = pytest.mark.parametrize(
    ("shape", "dtype", "storage"),
    [
        ((64, 80), "uint8", {}),
        ((64, 80), "int16", {"rowsperstrip": 7, "byteorder": ">", "predictor": True}),
        ((64, 80, 3), "uint8", {"rowsperstrip": 5, "photometric": "rgb", "predictor": True}),
        ((64, 80), "float32", {"rowsperstrip": 32, "predictor": True}),
        ((64, 80), "uint16", {"tile": (32, 32)}),
    ],
    ids=str,
)


@DEFLATED
def test_deflates_checksums_are_heeded(path, shape, dtype, storage):
    pixels = (noise(shape) // 16).astype(dtype)
    assert_same(read(write(path, pixels, compression="zlib", **storage)), pixels)
    data = path.read_bytes()
    for at in range(len(data) // 2, len(data) - 50, len(data) // 20):
        for rest in b"\x28" * 40 + data[at + 40 :], bytes(len(data) - at):
            path.write_bytes(data[:at] + rest)
            with pytest.raises(FileError, match="TIFF file is"):
                read(path)


@DEFLATED
def test_sound_strips_are_inflated_only_once(path, monkeypatch, shape, dtype, storage):
    storage = storage | {"predictor": dtype != "float32" and "predictor" in storage}
    write(path, noise(shape, dtype), compression="zlib", **storage)
    monkeypatch.delattr("isal.isal_zlib.decompressobj")
    assert_same(read(path), noise(shape, dtype))


@pytest.mark.parametrize(
    "deflated",
    [
        lambda rows: zlib.compress(rows.ljust(4 * 7, b"\1")),
        lambda rows: zlib.compress(rows) + bytes(3),
    ],
    ids=["further rows", "padding"],
)
def test_a_sound_strip_need_not_end_in_the_sum_of_its_rows(path, deflated):
    strips = (deflated(noise((6, 7))[top : top + 4].tobytes()) for top in (0, 4))
    write(path, strips, shape=(6, 7), dtype="uint8", compression="zlib", rowsperstrip=4)
    assert_same(read(path), noise((6, 7)))


def test_a_malformed_size_in_omes_xml_costs_no_other(path):
    sizes = 'PhysicalSizeX="0,5" PhysicalSizeY="" TimeIncrement="2"'
    write(
        path, noise((2, 6, 7)), description=ome_xml((2, 6, 7), "a.tif").replace('PhysicalSizeX="0.5"', sizes)
    )
    assert facts(path)["spacing"] == (2, None, 0.5)


def test_corrupt_jpeg_strips_are_refused(path):
    write(path, noise((64, 64)), compression="jpeg")
    assert read(path).shape == (64, 64)
    data = path.read_bytes()
    path.write_bytes(data[:-2000] + b"\x28" * 100 + data[-1900:])
    with pytest.raises(FileError, match="damaged"):
        read(path)


def test_a_sensors_mosaic_is_grey(path):
    pattern = [(33421, "H", 2, (2, 2), True), (33422, "B", 4, bytes([0, 1, 1, 2]), True)]
    assert_same(
        read(write(path, noise((6, 8), "uint16"), photometric="cfa", extratags=pattern)),
        noise((6, 8), "uint16"),
    )


def test_a_page_of_many_bands_counts_whole_against_the_limit(path, monkeypatch):
    monkeypatch.setattr(formats.reading, "DEFAULT_MAX_PIXELS", 200)
    assert read(write(path, noise((5, 6, 7)))).shape == (5, 6, 7)
    with pytest.raises(FileError, match="210 pixels are over the limit"):
        read(write(path, noise((6, 7, 5)), planarconfig="contig"))


FACTS = (
    "shape",
    "dtype",
    "axes",
    "spacing",
    "units",
    "channel_names",
    "samples",
    "no_data",
    "world",
    "profile",
)


def facts(path):
    return {key: gpuimg.describe(path)[key] for key in FACTS}


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize(
    ("unit", "counts", "spacing", "name"),
    [("centimeter", (20000, 10000), (1, 0.5), "um"), ("inch", (300, 150), (1 / 150, 1 / 300), "inch")],
)
def test_the_resolution_is_kept(path, compression, unit, counts, spacing, name):
    write(path, noise((6, 7)), resolution=counts, resolutionunit=unit, compression=compression)
    assert (facts(path)["spacing"], facts(path)["units"]) == (spacing, (name, name))
    with tifffile.TiffFile(convert(load(path), path)) as tiff:
        assert (tiff.pages[0].resolution, tiff.pages[0].resolutionunit.name) == (counts, unit.upper())


def test_the_pixels_size_turns_with_them(path):
    write(
        path, noise((6, 7)), resolution=(20000, 10000), resolutionunit=3, extratags=[(274, "H", 1, 6, True)]
    )
    assert (facts(path)["shape"], facts(path)["spacing"]) == ((7, 6), (0.5, 1))


def hyperstack(path, flavour, dtype="uint16", axes="TZCYX"):
    names, pixels = ['D<A>"P&amp;I', "GFP \u00b5"], noise((2, 3, 2, 6, 7), dtype)
    if flavour == "imagej":
        metadata = {
            "spacing": 0.3,
            "unit": "micron",
            "finterval": 2,
            "Labels": names * 6,
            "mode": "composite",
        }
        tifffile.imwrite(path, pixels, imagej=True, resolution=(2, 4), metadata={"axes": axes, **metadata})
    else:
        metadata = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 0.3, "TimeIncrement": 2}
        tifffile.imwrite(path, pixels, ome=True, metadata={"axes": axes, **metadata})
        xml = tifffile.tiffcomment(path)
        for number, name in enumerate(["D&lt;A&gt;&quot;P&amp;amp;I", "GFP &#181;"]):
            xml = xml.replace(f'ID="Channel:0:{number}"', f'ID="Channel:0:{number}" Name="{name}"')
        tifffile.tiffcomment(path, xml.encode())
    return tuple(names)


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
@pytest.mark.parametrize(
    ("name", "dtype", "written"),
    [
        ("b.tif", "uint16", "imagej"),
        ("b.ome.tif", "uint16", "ome"),
        ("b.tif", "int32", "ome"),
        ("b.btf", "uint8", "ome"),
    ],
)
def test_a_hyperstack_comes_out_as_one(path, flavour, name, dtype, written):
    names = hyperstack(path, flavour)
    before = facts(path)
    assert before["axes"] == ("time", "z", "channel", "y", "x") and before["channel_names"] == names
    assert (before["spacing"], before["units"]) == ((2, 0.3, None, 0.25, 0.5), ("s", "um", "", "um", "um"))
    gpuimg.write(output := path.with_name(name), pixels := read(path).astype(dtype), like=path)
    assert facts(output) == before | {"dtype": dtype}
    with tifffile.TiffFile(output) as tiff:
        assert (tiff.series[0].kind, tiff.series[0].axes) == (written, "TZCYX")
        assert_same(tiff.asarray(), pixels)


@pytest.mark.parametrize(("shape", "axes"), [((6, 7), "YX"), ((2, 3, 6, 7), "TZYX")])
def test_a_lone_channel_keeps_its_name(path, shape, axes):
    metadata = {"axes": axes, "Channel": {"Name": ["DAPI"]}}
    write(path, noise(shape), ome=True, metadata=metadata)
    before = facts(path)
    assert facts(convert(load(path), path)) == before and before["channel_names"] == ("DAPI",)


def test_omes_xml_has_no_character_by_number_since_bio_formats_would_drop_it_all(path):
    hyperstack(path, "ome")
    xml = tifffile.tiffcomment(convert(load(path), path.with_name("b.ome.tif")))
    assert "&#" not in xml and 'Name="GFP \u00b5"' in xml and 'PhysicalSizeXUnit="\u00b5m"' in xml


@pytest.mark.parametrize(("version", "depth"), [("1.54f", 1), ("1.11a", None), ("", None)])
def test_imagej_itself_leaves_out_a_spacing_of_one(path, version, depth):
    description = f"ImageJ={version}\nimages=2\nslices=2\nunit=micron\n"
    write(path, noise((2, 6, 7)), description=description, resolution=(4, 4), resolutionunit=1)
    assert facts(path)["spacing"] == (depth, 0.25, 0.25)
    assert facts(convert(load(path), path))["spacing"] == (depth, 0.25, 0.25)


def test_an_order_of_axes_that_imagej_lacks_stays(path):
    hyperstack(path, "ome", axes="CZTYX")
    output = convert(load(path), path.with_name("b.tif"))
    assert facts(output) == facts(path) and facts(path)["axes"][:3] == ("channel", "z", "time")
    assert output.read_bytes() == convert(load(path), path.with_name("c.tif")).read_bytes()


@pytest.mark.parametrize(
    ("shape", "axes"), [((6, 7), "YX"), ((6, 7, 3), "YXS"), ((5, 6, 7), "ZYX"), ((2, 5, 6, 7, 4), "TZYXS")]
)
def test_any_array_can_be_an_ome_tiff(tmp_path, shape, axes):
    gpuimg.write(tmp_path / "a.ome.tif", noise(shape))
    with tifffile.TiffFile(tmp_path / "a.ome.tif") as tiff:
        assert (tiff.series[0].kind, tiff.series[0].axes) == ("ome", axes)
    assert_same(read(tmp_path / "a.ome.tif"), noise(shape))


def test_like_takes_a_part_of_the_stack_and_refuses_another_size(path):
    names, output = hyperstack(path, "imagej"), path.with_name("b.tif")
    gpuimg.write(output, read(path)[0, 1] > 9, like=path)
    assert (facts(output)["axes"], facts(output)["channel_names"]) == (("channel", "y", "x"), names)
    gpuimg.write(output, read(path)[0, 1, 0], like=path)
    assert (facts(output)["spacing"], facts(output)["channel_names"]) == ((0.25, 0.5), ())
    with pytest.raises(gpuimg.UsageError, match=r"shape \(6, 6\), and .* has \(2, 3, 2, 6, 7\)"):
        gpuimg.write(output, noise((6, 6)), like=path)


def test_each_position_has_its_own_names_and_place(path):
    with tifffile.TiffWriter(path, ome=True) as writer:
        for number in range(3):
            place = {"PositionX": [number] * 2, "PositionY": [7] * 2, "PositionXUnit": ["mm"] * 2}
            metadata = {"axes": "CYX", "Channel": {"Name": [f"a{number}", "b"]}, "Plane": place}
            writer.write(noise((2, 6, 7 + number)), metadata=metadata)
    found = gpuimg.describe(path, series=2)
    assert (found["series"], found["channel_names"], found["world"]["position"]) == (3, ("a2", "b"), (2, 7))
    assert_same(gpuimg.read(path, series=2), noise((2, 6, 9)))
    assert facts(convert(load(path, series=2), path.with_name("b.ome.tif")))["world"] == found["world"]
    with pytest.raises(FileError, match="series 3 names no image in it; choose from 0 to 2"):
        gpuimg.read(path, series=3)


def test_a_map_keeps_its_place(path):
    keys = 1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633
    geo = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)), (34735, "H", 12, keys)]
    write(path, noise((6, 7), "int16"), extratags=[*geo, (42113, "s", 0, "-9999")])
    before = facts(path)
    assert (before["world"]["frame"], before["spacing"], before["no_data"]) == (
        "EPSG:32633",
        (30, 30),
        (-9999,) * 2,
    )
    assert facts(convert(load(path), path)) == before
    with tifffile.TiffFile(path) as tiff:
        assert tiff.geotiff_metadata["ModelTiepoint"][3:5] == [5e5, 4e6] and tiff.pages[0].nodata == -9999


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("uint8", "-9999", None),
        ("uint8", "nan", None),
        ("uint8", "none", None),
        ("uint16", " 65535 ", 65535),
        ("float32", "-3.40282e+38", float(np.finfo("f4").min)),
        ("float32", "-9999.9", float(np.float32(-9999.9))),
        ("float64", "nan", math.nan),
    ],
)
def test_the_value_for_no_data(path, dtype, text, value):
    write(path, noise((6, 7), dtype), extratags=[(42113, "s", 0, text)])
    np.testing.assert_equal(facts(path)["no_data"], value and (value, value))


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif"])
@pytest.mark.parametrize("ends", [(-3024, -2000), (0, 20), (-7, -7)])
def test_a_range_of_no_data_is_read_back(tmp_path, name, ends):
    with formats.writer(tmp_path / name, replace(formats.spec_of((6, 7), "int16"), no_data=ends)) as add:
        add(noise((6, 7), "int16"))
    assert facts(tmp_path / name)["no_data"] == ends


def test_the_colour_profile_and_a_premultiplied_alpha_stay(path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    write(path, noise((6, 7, 4)), photometric="rgb", extrasamples=["assocalpha"], iccprofile=profile)
    with tifffile.TiffFile(convert(load(path), path)) as tiff:
        assert (tiff.pages[0].iccprofile, tiff.pages[0].extrasamples) == (profile, (1,))


def test_an_output_is_marked_and_another_programs_file_is_not(path):
    assert formats.mark_of(write(path, noise((6, 7)))) is None
    assert formats.mark_of(convert(load(path), path, "median")) == (gpuimg.__version__, "median")
    assert formats.mark_of(write(path, noise((6, 7)), software="gpuimg")) == ("", "")
