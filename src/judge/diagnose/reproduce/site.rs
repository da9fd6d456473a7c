//! Writes the words of a call for the folder that a command runs in, so that they are only data.

use crate::patterns::Paths;
use crate::patterns::layout::quoted;
use crate::script::{Word, is_absolute};

/// Where a command will be run.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub folder: &'a str,
    pub paths: &'a Paths,
}

impl Site<'_> {
    /// The way from the folder to an absolute path. `None` if that lies outside the checkout.
    pub fn way_to(self, absolute: &str) -> Option<String> {
        let path = Some(self.paths.in_checkout(&format!("{absolute}/"))).filter(|path| !path.is_absolute())?;
        let parts = |path| str::split(path, '/').filter(|part| !part.is_empty()).collect::<Vec<_>>();
        let (from, to) = (parts(self.folder), parts(&path));
        let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        let way = [&vec![".."; from.len() - shared], &to[shared..]].concat();
        Some(if way.is_empty() { ".".to_owned() } else { way.join("/") })
    }

    /// The words for a shell. `None` if one is unknown or masked, is the runner's own, or could be more than a name.
    pub fn written(self, words: &[Word]) -> Option<Vec<String>> {
        words.iter().map(|word| self.word(word)).collect()
    }

    fn word(self, word: &Word) -> Option<String> {
        let (flag, value) = word.text.split_at(word.text.find('=').map_or(0, |at| at + 1));
        let text = flag.to_owned() + &if is_absolute(value) { self.way_to(value)? } else { value.to_owned() };
        let is_made_of = |marks: &str| text.chars().all(|it| it.is_alphanumeric() || marks.contains(it));
        let is_data = is_made_of("_-./:=+,@*!{}[]() ") && !["***", "://", "data:"].iter().any(|it| text.contains(it));
        is_data.then(|| if word.is_glob && is_made_of("_-./*") { text.clone() } else { quoted(&text) })
    }
}
