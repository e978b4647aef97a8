import errno
import gzip

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS, DistortionLookupTable

from gpuimg_cli import __version__, formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.model import Display
from tests.formats.helpers import assert_same, convert, load, noise, read, save

IMAGE = noise((6, 7), "int16")
every_packing = pytest.mark.parametrize("suffix", [".fits", ".fits.gz", ".fits.fz"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.fits"


def store(path, *units, **options):
    fits.HDUList(list(units)).writeto(path, overwrite=True, **options)
    return path


def with_cards(stored, kind=fits.PrimaryHDU, **cards):
    """Cards that are added afterwards leave the stored numbers as they are."""
    unit = kind(stored)
    unit.header.update(cards)
    return unit


def rewritten(path, suffix=".fits", planes=(), history=""):
    """The header and pixels that astropy finds in a valid copy of the file, with other planes if given."""
    output = path.with_name("out" + suffix)
    source = formats.inspect(path)
    with formats.writer(output, source.spec, history) as add:
        for plane in planes or source.planes():
            add(plane)
    with fits.open(output, checksum=True) as units:
        units.verify("exception")
        return units[-1].header, np.array(units[-1].data)


@every_packing
@pytest.mark.parametrize("dtype", formats.FITS.types)
def test_astropy_agrees_both_ways_on_a_cube(tmp_path, suffix, dtype):
    cube, path = noise((2, 3, 6, 4), dtype), tmp_path / f"a{suffix}"
    save(path, cube, 2)
    assert_same(fits.getdata(path).astype(dtype, casting="equiv"), cube)
    assert_same(read(path), cube)
    stack = load(store(path, fits.PrimaryHDU(cube)))
    assert (stack.spec.shape, stack.notices, stack.spec.display) == (
        cube.shape,
        (),
        Display(bottom_up=True),
    )
    assert_same(stack.array(), cube)


@pytest.mark.parametrize("method", ["RICE_1", "GZIP_1", "GZIP_2", "PLIO_1", "HCOMPRESS_1"])
def test_every_tile_compression(path, method):
    plane = noise((20, 21)).astype(np.int16)
    assert_same(
        read(store(path, fits.PrimaryHDU(), fits.CompImageHDU(plane, compression_type=method))), plane
    )


def test_a_dither_seed_that_would_crash_the_decoder(path):
    store(
        path,
        fits.PrimaryHDU(),
        fits.CompImageHDU(noise((20, 21), "float32"), quantize_method=1, dither_seed=77),
    )
    assert_same(read(path), fits.getdata(path).astype("float32"))
    path.write_bytes(path.read_bytes().replace(b"  77 /", b" -77 /"))
    with pytest.raises(FileError, match="no valid ZDITHER0"):
        read(path)


def test_a_count_of_columns_that_would_hang_the_decoder(path):
    data = store(path, fits.PrimaryHDU(), fits.CompImageHDU(IMAGE)).read_bytes()
    path.write_bytes(data.replace(b"TFIELDS = %20d" % 1, b"TFIELDS = %20d" % 10**11))
    with pytest.raises(FileError, match="no valid TFIELDS"):
        read(path)


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
@pytest.mark.parametrize(
    ("stored", "cards", "values"),
    [
        (np.int16([[-32768, 7]]), {"BZERO": 32768}, np.uint16([[0, 32775]])),
        (np.uint8([[0, 255]]), {"BZERO": -128}, np.int16([[-128, 127]])),
        (np.int16([[3, -4]]), {"BZERO": 10, "BSCALE": 0.5}, np.float32([[11.5, 8]])),
        (np.int16([[0, 5]]), {"BLANK": 0}, np.float32([[np.nan, 5]])),
        (np.int16([[-32768, 7]]), {"BZERO": 32768, "BLANK": -32768}, np.float32([[np.nan, 32775]])),
        (np.int32([[2**31 - 1, -1]]), {"BLANK": -1}, np.float64([[2**31 - 1, np.nan]])),
        (np.uint8([[0, 255]]), {"BZERO": -128, "BLANK": 0}, np.float32([[np.nan, 127]])),
    ],
    ids=["unsigned", "signed bytes", "scaled", "blank of 0", "unsigned blank", "32-bit blank", "byte blank"],
)
def test_stored_numbers_become_values_and_their_cards_do_not_go_stale(path, kind, stored, cards, values):
    store(path, fits.PrimaryHDU(), with_cards(stored, kind, **cards))
    assert_same(read(path), values)
    assert formats.inspect(path).spec.dtype == values.dtype
    header, written = rewritten(path, planes=[np.float32([[5, -1]])])
    assert not {"BZERO", "BSCALE", "BLANK"} & set(header)
    assert written.tolist() == [[5, -1]]


def test_extremes_and_checksums_are_made_anew(path):
    store(path, with_cards(IMAGE, DATAMIN=-1, DATAMAX=1, **{"IRAF-MAX": 1}), checksum=True)
    header, _ = rewritten(path, planes=[np.float32([[np.nan, 2.5, -np.inf, 9]])])
    assert (header["DATAMIN"], header["DATAMAX"], "IRAF-MAX" in header) == (2.5, 9, False)
    with fits.open(path.with_name("out.fits")) as (unit,):
        assert (unit.verify_checksum(), unit.verify_datasum()) == (1, 1)
    assert "DATAMIN" not in rewritten(path, planes=[np.float32([[np.nan]])])[0]


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_a_wrong_datasum_is_named(path, kind):
    store(path, fits.PrimaryHDU(), kind(noise((5, 7))), checksum=True)
    assert load(path).notices == ()
    data = bytearray(path.read_bytes())
    data[len(data.rstrip(b"\0")) - 2] ^= 1
    path.write_bytes(data)
    assert "DATASUM does not match" in load(path).notices[0]


def sky():
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.cdelt = ["RA---TAN", "DEC--TAN"], [150, 20], [-0.01, 0.01]
    return wcs


@every_packing
def test_the_header_of_an_extension_and_that_of_its_file_are_kept(path, suffix):
    primary = with_cards(None, TELESCOP="Hale", EXPTIME=1, HISTORY="flat-fielded")
    store(path, primary, with_cards(IMAGE, fits.ImageHDU, EXPTIME=(30, "s"), **sky().to_header()))
    header, _ = rewritten(path, suffix, history="median --size 5")
    assert (header["TELESCOP"], header["EXPTIME"], header.comments["EXPTIME"]) == ("Hale", 30, "s")
    assert list(header["HISTORY"]) == ["flat-fielded", f"gpuimg {__version__}: median --size 5"]
    assert_same(WCS(header).all_pix2world([[1, 2]], 0), sky().all_pix2world([[1, 2]], 0))


def test_a_wcs_keeps_its_tables_of_distortion(path):
    wcs = sky()
    wcs.cpdis1 = wcs.cpdis2 = DistortionLookupTable(np.ones((3, 3), np.float32), (1, 1), (1, 1), (4, 4))
    units = wcs.to_fits()
    units[0].data = IMAGE
    stack = load(store(path, *units))
    assert stack.notices == ()
    convert(stack, path)
    with fits.open(path) as units:
        units.verify("exception")
        assert_same(WCS(units[0].header, units).all_pix2world([[1, 2]], 0), sky().all_pix2world([[2, 3]], 0))


def test_history_stays_text(path):
    text = "watershed --mask 'é 星\n" + "END".ljust(80) + "BZERO   = 5"
    header, written = rewritten(store(path, fits.PrimaryHDU(IMAGE)), history=text)
    assert "".join(header["HISTORY"]).replace(" ", "").endswith(r"--mask'\xe9\u661f\nENDBZERO=5")
    assert_same(written.astype("int16"), IMAGE)


def test_values_in_free_format(path):
    cards = [
        "SIMPLE  = T",
        "BITPIX  = 8/bytes",
        "NAXIS   = +2",
        "NAXIS1  = 2",
        "NAXIS2  = 1",
        "BSCALE  = 2.5D-1",
    ]
    cards += ["EXTNAME = 'it''s/x  ' / a name", "COMMENT BZERO   = 9", "END"]
    path.write_bytes("".join(card.ljust(80) for card in cards).ljust(2880).encode() + bytes([2, 4]))
    assert_same(formats.inspect(path, hdu="it's/x").array(), np.float32([[0.5, 1]]))


def test_a_cameras_sloppy_file_is_read_and_written(path):
    store(path, with_cards(IMAGE, OBSERVER="Rene X", GAIN=1234, SITE="here"))
    data = (
        path.read_bytes()
        .replace(b"Rene X", b"Ren\xe9\tX")
        .replace(b"1234", b"1,5x")
        .replace(b"SITE", b"site")
    )
    path.write_bytes(data[: 2880 + IMAGE.nbytes])
    header, written = rewritten(path)
    assert (header["OBSERVER"], header["GAIN"], header["SITE"]) == ("Ren? X", "1,5x", "here")
    assert_same(written.astype("int16"), IMAGE)
    path.write_bytes(data + b"a trailer")
    assert load(path).notices == ("9 bytes after its last HDU were left unread",)


def test_long_cards_are_kept_and_a_broken_one_becomes_a_comment(path):
    cards = {"LONG": "word " * 40 + "end", "HIERARCH ESO DET CHIP": 7, "BROKEN": "x" * 90}
    data = store(path, with_cards(IMAGE, **cards)).read_bytes()
    path.write_bytes(data.replace(b"CONTINUE  'x", b"CONTINUE  ?x"))
    header, _ = rewritten(path)
    assert (header["LONG"], header["ESO DET CHIP"]) == (cards["LONG"], 7)
    assert header["COMMENT"][0].startswith("BROKEN  = 'xxx")


def test_colours_become_the_outermost_axis(path):
    colours = noise((2, 6, 7, 3))
    save(path, colours, 1)
    assert_same(fits.getdata(path), np.moveaxis(colours, -1, 0))


@pytest.fixture(params=["a.fits", "a.fits.gz"])
def several(tmp_path, request):
    table = fits.BinTableHDU(np.zeros(3, [("x", "f4")]), name="STARS")
    images = [fits.ImageHDU(IMAGE + version, name="SCI", ver=version) for version in (1, 2)]
    return store(tmp_path / request.param, fits.PrimaryHDU(), table, *images)


@pytest.mark.parametrize(("hdu", "version"), [(None, 1), ("3", 2), ("sci", 1), ("SCI, 2", 2)])
def test_an_hdu_is_picked_and_the_others_are_named(several, hdu, version):
    stack = load(several, hdu=hdu)
    assert_same(stack.array(), IMAGE + version)
    assert stack.notices == (
        f"HDU 1 STARS (table), {4 - version} SCI (7x6) left unread; --hdu picks another image",
    )


@pytest.mark.parametrize("hdu", ["0", "STARS", "9", "-1", "SCI,3"])
def test_a_wrong_hdu_gets_the_choices(several, hdu):
    with pytest.raises(FileError, match=r"names no image in it; choose from 2 SCI \(7x6\), 3 SCI"):
        formats.inspect(several, hdu=hdu)


def test_a_spectrum_is_no_image(path):
    with pytest.raises(FileError, match=r"no two-dimensional image, only HDU 0 PRIMARY \(7\)"):
        formats.inspect(store(path, fits.PrimaryHDU(IMAGE[0])))


def test_a_cut_in_a_later_hdu_is_an_error(path):
    data = store(path, fits.PrimaryHDU(IMAGE), fits.ImageHDU(IMAGE)).read_bytes()
    for length in 2 * 2880 + 3, 3 * 2880 - 1, 3 * 2880 + IMAGE.nbytes - 1:
        for pack in bytes, gzip.compress:
            path.write_bytes(pack(data[:length]))
            with pytest.raises(FileError, match="cut off"):
                read(path)


def test_a_negative_size_does_not_lead_back_to_the_same_header(path):
    data = store(path, fits.PrimaryHDU(IMAGE), fits.ImageHDU(np.zeros(2880, np.uint8))).read_bytes()
    path.write_bytes(data.replace(b" 2880", b"-2880"))
    with pytest.raises(FileError, match="HDU 1 has a negative size"):
        read(path)


@every_packing
def test_a_full_disk_is_named(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(FileError, match="cannot be written") as caught:
            save(tmp_path / f"a{suffix}", noise((300, 300)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.__cause__.errno == errno.EFBIG
    assert list(tmp_path.iterdir()) == []
