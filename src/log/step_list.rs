//! A log's steps, which can be packed while thousands of other logs are read.

use std::fmt;
use std::io::Read;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize, Serializer};

use super::Step;

const IN_MEMORY: &str = "packing in memory cannot fail";

/// Reading packed steps unpacks them for good. Whatever reads every job's should therefore read a clone, which is cheap.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Vec<Step>")]
pub struct StepList {
    plain: OnceLock<Vec<Step>>,
    packed: Option<Arc<[u8]>>,
}

impl StepList {
    pub fn pack(&mut self) {
        let (json, mut packed) = (serde_json::to_vec(self).expect(IN_MEMORY), Vec::new());
        DeflateEncoder::new(&json[..], Compression::fast()).read_to_end(&mut packed).expect(IN_MEMORY);
        *self = Self { plain: OnceLock::new(), packed: Some(packed.into()) };
    }

    pub fn is_packed(&self) -> bool {
        self.packed.is_some() && self.plain.get().is_none()
    }
}

fn unpack(packed: &[u8]) -> Vec<Step> {
    let mut json = Vec::new();
    DeflateDecoder::new(packed).read_to_end(&mut json).expect(IN_MEMORY);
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
