//! A log's steps, which can be packed while thousands of other logs are read.

use std::fmt;
use std::io::Read;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize, Serializer};

use super::{Line, Mark, Step};

const IN_MEMORY: &str = "packing in memory cannot fail";

/// Reading packed steps unpacks them for good. Whatever reads every job's should read their outline or a clone.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Vec<Step>")]
pub struct StepList {
    plain: OnceLock<Vec<Step>>,
    packed: Option<Arc<Packed>>,
}

struct Packed {
    bytes: Box<[u8]>,
    outline: Vec<Step>,
}

impl StepList {
    pub fn pack(&mut self) {
        let (json, mut packed) = (serde_json::to_vec(self).expect(IN_MEMORY), Vec::new());
        DeflateEncoder::new(&json[..], Compression::fast()).read_to_end(&mut packed).expect(IN_MEMORY);
        let outline = self.drain(..).map(outline_of).collect();
        *self = Self { plain: OnceLock::new(), packed: Some(Packed { bytes: packed.into(), outline }.into()) };
    }

    /// The steps with at least their scripts, their marked lines and their last. It unpacks nothing.
    pub fn outline(&self) -> &[Step] {
        self.packed.as_ref().map_or_else(|| &self[..], |packed| &packed.outline)
    }

    pub fn is_packed(&self) -> bool {
        self.packed.is_some() && self.plain.get().is_none()
    }
}

fn outline_of(step: Step) -> Step {
    let last = step.lines.last().map(|line| line.ordinal);
    // A page of the log viewer has a word in place of the mark.
    let is_marked = |line: &Line| line.mark != Mark::Output || line.text.trim_start().starts_with("Error: ");
    let lines = step.lines.iter().filter(|line| is_marked(line) || Some(line.ordinal) == last);
    Step { lines: lines.cloned().collect(), spare_lines: Vec::new(), blocks: Vec::new(), ..step }
}

fn unpack(packed: &Packed) -> Vec<Step> {
    let mut json = Vec::new();
    DeflateDecoder::new(&packed.bytes[..]).read_to_end(&mut json).expect(IN_MEMORY);
    serde_json::from_slice(&json).expect(IN_MEMORY)
}

impl Deref for StepList {
    type Target = Vec<Step>;

    fn deref(&self) -> &Vec<Step> {
        self.plain.get_or_init(|| self.packed.as_deref().map(unpack).unwrap_or_default())
    }
}

impl DerefMut for StepList {
    fn deref_mut(&mut self) -> &mut Vec<Step> {
        let packed = self.packed.take();
        self.plain.get_or_init(|| packed.as_deref().map(unpack).unwrap_or_default());
        self.plain.get_mut().expect("it was just filled")
    }
}

impl From<Vec<Step>> for StepList {
    fn from(steps: Vec<Step>) -> Self {
        Self { plain: steps.into(), packed: None }
    }
}

impl<'a> IntoIterator for &'a StepList {
    type Item = &'a Step;
    type IntoIter = std::slice::Iter<'a, Step>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Serialize for StepList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl PartialEq for StepList {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for StepList {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
