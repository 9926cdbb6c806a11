//! Tensors read piece by piece from a safetensors file, so that the file never counts as our memory.

use std::fs::File;
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use safetensors::tensor::{Dtype, Metadata};

pub struct Checkpoint {
    file: File,
    header: Metadata,
    data_start: u64,
}

/// Where a tensor lies in the file.
pub struct Tensor {
    start: u64,
    values: usize,
    kind: Dtype,
}

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length).context("not a safetensors file")?;
        let length = u64::from_le_bytes(length);
        let header = serde_json::from_reader(BufReader::new((&file).take(length))).context("not a safetensors file")?;
        Ok(Self { file, header, data_start: length.saturating_add(8) })
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let info = self.header.info(name).with_context(|| format!("it has no {name}"))?;
        ensure!(
            matches!(info.dtype, Dtype::BF16 | Dtype::F32) && info.shape == shape,
            "{name} is not {shape:?} floats"
        );
        let start = self.data_start.saturating_add(info.data_offsets.0 as u64);
        Ok(Tensor { start, values: shape.iter().product(), kind: info.dtype })
    }

    pub fn whole(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensor(name, shape)?;
        let mut values = vec![0.0; tensor.values];
        self.read(&tensor, 0, &mut values)?;
        Ok(values)
    }

    /// Zeros for a module that has none.
    pub fn biases(&self, module: &str, length: usize) -> Result<Vec<f32>> {
        let name = format!("{module}.bias");
        if self.header.info(&name).is_some() { self.whole(&name, &[length]) } else { Ok(vec![0.0; length]) }
    }

    /// Fills `values` from the tensor, starting at its value number `first`.
    pub fn read(&self, tensor: &Tensor, first: usize, values: &mut [f32]) -> Result<()> {
        ensure!(first + values.len() <= tensor.values, "value {first} is past the end of its tensor");
        let width = if tensor.kind == Dtype::F32 { 4 } else { 2 };
        let mut bytes = vec![0; width * values.len()];
        let start = tensor.start + (width * first) as u64;
        self.file.read_exact_at(&mut bytes, start).context("cannot read the model's weights")?;
        if tensor.kind == Dtype::F32 {
            values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, &bytes)| *value = f32::from_le_bytes(bytes));
        } else {
            // A bfloat16 is the upper half of an f32.
            for (value, &[low, high]) in values.iter_mut().zip(bytes.as_chunks().0) {
                *value = f32::from_le_bytes([0, 0, low, high]);
            }
        }
        Ok(())
    }
}
