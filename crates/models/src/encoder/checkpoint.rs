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

/// Where a tensor of bfloat16 values lies in the file.
pub struct Tensor {
    start: u64,
    values: usize,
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

    /// The weights of the module called `name`.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let info =
            self.header.info(&format!("{name}.weight")).with_context(|| format!("it has no weights for {name}"))?;
        ensure!(info.dtype == Dtype::BF16 && info.shape == shape, "{name} is not {shape:?} in bfloat16");
        Ok(Tensor { start: self.data_start.saturating_add(info.data_offsets.0 as u64), values: shape.iter().product() })
    }

    /// Fills `values` from the tensor, starting at its value number `first`.
    pub fn read(&self, tensor: &Tensor, first: usize, values: &mut [f32]) -> Result<()> {
        ensure!(first + values.len() <= tensor.values, "value {first} is past the end of its tensor");
        let mut bytes = vec![0; 2 * values.len()];
        self.file
            .read_exact_at(&mut bytes, tensor.start + 2 * first as u64)
            .context("cannot read the model's weights")?;
        for (value, &pair) in values.iter_mut().zip(bytes.as_chunks().0) {
            *value = f32::from_bits(u32::from(u16::from_le_bytes(pair)) << 16);
        }
        Ok(())
    }
}
