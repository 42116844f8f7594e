//! Reads a safetensors file a tensor at a time, so that the file is never in memory beside the model.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use half::{bf16, f16};
use safetensors::tensor::{Dtype, Metadata, TensorInfo};

use crate::outcome::Outcome;

/// The file starts with the length of its header, in this many bytes.
const LENGTH_BYTES: usize = 8;
const BYTES_AT_ONCE: usize = 1 << 16;

pub(crate) struct Weights {
    file: File,
    header: Metadata,
    data_start: u64,
    /// A model that was saved with a task's head has this before every name.
    prefix: String,
}

impl Weights {
    pub(crate) fn open(path: &Path, model_type: Option<&str>) -> Outcome<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; LENGTH_BYTES];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let header: Metadata = serde_json::from_reader(std::io::BufReader::new(file.by_ref().take(length)))?;
        let data_start = length.saturating_add(LENGTH_BYTES as u64);
        if data_start.saturating_add(header.data_len() as u64) > file.metadata()?.len() {
            return Err("its weights are cut short".into());
        }
        Ok(Self { file, header, data_start, prefix: model_type.unwrap_or("bert").into() })
    }

    pub(crate) fn read(&mut self, name: &str, shape: &[usize]) -> Outcome<Vec<f32>> {
        let tensor = self.find(name).ok_or_else(|| format!("it has no tensor {name}"))?.clone();
        if tensor.shape != shape {
            return Err(format!("its {name} has the shape {:?}, and not {shape:?}", tensor.shape).into());
        }
        let (start, end) = tensor.data_offsets;
        self.file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        let mut numbers = Vec::with_capacity(shape.iter().product());
        let mut buffer = vec![0; BYTES_AT_ONCE];
        for offset in (start..end).step_by(BYTES_AT_ONCE) {
            let bytes = &mut buffer[..BYTES_AT_ONCE.min(end - offset)];
            self.file.read_exact(bytes)?;
            match tensor.dtype {
                Dtype::F64 => decode(bytes, &mut numbers, |number| f64::from_le_bytes(number) as f32),
                Dtype::F32 => decode(bytes, &mut numbers, f32::from_le_bytes),
                Dtype::F16 => decode(bytes, &mut numbers, |number| f16::from_le_bytes(number).to_f32()),
                Dtype::BF16 => decode(bytes, &mut numbers, |number| bf16::from_le_bytes(number).to_f32()),
                other => return Err(format!("its {name} holds {other}, and not floating-point numbers").into()),
            }
        }
        Ok(numbers)
    }

    fn find(&self, name: &str) -> Option<&TensorInfo> {
        let older_name =
            name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let lookup =
            |name: &str| self.header.info(name).or_else(|| self.header.info(&format!("{}.{name}", self.prefix)));
        lookup(name).or_else(|| lookup(&older_name))
    }
}

fn decode<const WIDTH: usize>(bytes: &[u8], numbers: &mut Vec<f32>, number: impl Fn([u8; WIDTH]) -> f32) {
    numbers.extend(bytes.as_chunks().0.iter().copied().map(number));
}
