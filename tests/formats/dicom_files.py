"""Small DICOM files."""

import imagecodecs
from pydicom import Dataset, FileMetaDataset, encaps, uid

ENCODERS = {
    uid.JPEGLosslessSV1: lambda frame: imagecodecs.jpeg8_encode(
        frame, lossless=True, bitspersample=8 * frame.itemsize
    ),
    uid.JPEGBaseline8Bit: lambda frame: imagecodecs.jpeg8_encode(frame, 100, subsampling="444"),
    uid.JPEGExtended12Bit: lambda frame: imagecodecs.jpeg8_encode(frame, 100, bitspersample=12),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda frame: imagecodecs.jpeg2k_encode(frame, codecformat="j2k"),
    uid.HTJ2KLossless: lambda frame: imagecodecs.htj2k_encode(frame, reversible=True),
}


def item(**elements):
    dataset = Dataset()
    dataset.update(elements)
    return dataset


def blank(kind=uid.CTImageStorage, syntax=uid.ExplicitVRLittleEndian):
    dataset = item(SOPClassUID=kind, SOPInstanceUID="1.2.3", PatientName="Doe^Jane")
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def image(stored, syntax=uid.ExplicitVRLittleEndian, colours="MONOCHROME2", **elements):
    dataset = blank()
    dataset.set_pixel_data(stored, colours, 8 * stored.itemsize, generate_instance_uid=False)
    if syntax == uid.RLELossless:
        dataset.compress(syntax, generate_instance_uid=False)
    elif syntax in ENCODERS:
        frames = stored if "NumberOfFrames" in dataset else [stored]
        dataset.PixelData = encaps.encapsulate([bytes(ENCODERS[syntax](frame)) for frame in frames])
    elif syntax == uid.ExplicitVRBigEndian:
        dataset.PixelData = stored.byteswap().tobytes()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.update(elements)
    return dataset


def store(path, dataset):
    dataset.save_as(path, enforce_file_format=True)
    return path
