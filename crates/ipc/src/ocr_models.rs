//! The files of the OCR models: PaddleOCR's PP-OCRv6 small, as the RapidOCR project publishes it in ONNX.

/// Where they are published.
pub const HUB: &str =
    "https://www.modelscope.cn/models/RapidAI/RapidOCR/resolve/v3.10.0/onnx/PP-OCRv6";

pub struct ModelFile {
    /// Its folder on the hub.
    pub folder: &'static str,
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

impl ModelFile {
    /// Whether this is the SHA-256 of the published file.
    pub fn has_hash(&self, sha256: impl std::fmt::LowerHex) -> bool {
        format!("{sha256:x}") == self.sha256
    }
}

/// The detector, and the recogniser.
pub const MODELS: [ModelFile; 2] = [
    ModelFile {
        folder: "det",
        name: "PP-OCRv6_det_small.onnx",
        bytes: 9_929_594,
        sha256: "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f",
    },
    ModelFile {
        folder: "rec",
        name: "PP-OCRv6_rec_small.onnx",
        bytes: 21_234_383,
        sha256: "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884",
    },
];
