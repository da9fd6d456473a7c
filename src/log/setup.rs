//! Reads the facts that the Actions runner states while it sets a job up.

use super::Evidence;
use crate::model::Masked;

const MOST_ENTRIES: usize = 200;

/// Remembers an `Image:` line until the `Version:` line that completes it.
#[derive(Default)]
pub struct SetUp {
    image: Option<String>,
}

impl SetUp {
    pub fn read(&mut self, text: &[u8], evidence: &mut Evidence) {
        const OPENINGS: [&str; 5] = ["Complete job name: ", "Image: ", "Version: ", "Download action repo", "Uses: "];
        let text = text.trim_ascii_start();
        if text.len() > 1000 || !OPENINGS.iter().any(|opening| text.starts_with(opening.as_bytes())) {
            return;
        }
        let text = Masked::from(&*String::from_utf8_lossy(text));
        let entry = match text.split_once(": ") {
            Some(("Complete job name", name)) => return evidence.job_name = Some(name.into()),
            Some(("Image", image)) => return self.image = Some(image.to_owned()),
            Some(("Version", version)) => self.image.take().map(|image| ("runner image", format!("{image} {version}"))),
            Some(("Uses", call)) => call.split_once(" (").map(resolved),
            _ => text
                .strip_prefix("Download action repository '")
                .and_then(|rest| rest.split_once("' (SHA:"))
                .map(resolved),
        };
        if let Some((name, value)) = entry.filter(|_| evidence.environment.len() < MOST_ENTRIES) {
            evidence.environment.insert(name.to_owned(), value);
        }
    }
}

fn resolved<'a>((name, commit): (&'a str, &str)) -> (&'a str, String) {
    (name, commit.trim_end_matches(')').to_owned())
}
