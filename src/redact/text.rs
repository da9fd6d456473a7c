//! The types that hold a stranger's text, so that no output has to remember to mask it.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::secrets;

/// Text without its secrets. Every way to make one masks, reading it from GitHub or from the store included.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Masked(String);

impl From<String> for Masked {
    fn from(text: String) -> Self {
        match secrets(&text) {
            Cow::Owned(masked) => Self(masked),
            Cow::Borrowed(_) => Self(text),
        }
    }
}

impl From<&str> for Masked {
    fn from(text: &str) -> Self {
        Self(secrets(text).into_owned())
    }
}

impl From<Masked> for String {
    fn from(text: Masked) -> Self {
        text.0
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Masked {
    pub fn as_str(&self) -> &str {
        self
    }
}

impl Borrow<str> for Masked {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Masked {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq<&str> for Masked {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl PartialEq<String> for Masked {
    fn eq(&self, other: &String) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self)
    }
}

/// A branch or tag. Queries and comparisons need its real name, so it is masked only as it is printed or serialised.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "Masked")]
pub struct RefName(String);

impl RefName {
    /// Not for any output.
    pub fn raw(&self) -> &str {
        &self.0
    }
}

impl From<String> for RefName {
    fn from(name: String) -> Self {
        Self(name)
    }
}

impl From<RefName> for Masked {
    fn from(name: RefName) -> Self {
        name.0.into()
    }
}

impl fmt::Display for RefName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&secrets(&self.0))
    }
}
