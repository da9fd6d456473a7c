//! Finds a tool in a call, behind the launchers that start it.

use super::flags;
use crate::patterns::Paths;
use crate::patterns::commands::{COMMANDS, Launcher, Runner, fits};
use crate::script::{self, Call, Word};

/// How many launchers may stand before a tool.
const DEEPEST: usize = 4;

/// One call of a runner.
pub struct Launch {
    /// The launchers that are kept, with their flags.
    pub launchers: Vec<Word>,
    /// The flags that choose a workspace's package, which follow the first launcher's name.
    pub selection: Vec<Word>,
    /// Its words start with the program.
    pub call: Call,
}

impl Launch {
    /// `None` if the call is of something else, or runs no tests.
    pub fn of(runner: &Runner, call: &Call, paths: &Paths) -> Option<Self> {
        let mut launch = Self { launchers: Vec::new(), selection: Vec::new(), call: call.clone() };
        for _ in 0..=DEEPEST {
            let (program, arguments) = launch.call.words.split_first()?;
            let has = |listed| !flags::only(listed, arguments).is_empty();
            if runner.programs.has(name_of(&program.text)) && (runner.verbs.0.is_empty() || has(&runner.verbs)) {
                return (!has(&runner.idle)).then_some(launch);
            }
            let opening = |launcher| Some((launcher, opening(launcher, &launch.call.words)?));
            let (launcher, (length, given)) = COMMANDS.launchers.iter().find_map(opening)?;
            launch.pass(launcher, &given, paths);
            launch.call.words.drain(..length);
        }
        None
    }

    /// The words up to the program.
    pub fn head(&self) -> Vec<Word> {
        let (first, others) = self.launchers.split_at(self.launchers.len().min(1));
        [first, &self.selection, others, &self.call.words[..1]].concat()
    }

    /// Takes over what the launcher at the call's start, with the flags `given`, means for the program behind it.
    fn pass(&mut self, launcher: &Launcher, given: &[Word], paths: &Paths) {
        let given = flags::without(&launcher.drops, given);
        if let Some(target) = flags::value(&launcher.enters, &given) {
            self.call.folder = script::entered(self.call.folder.as_deref(), &target, paths);
        }
        self.selection.extend(flags::only(&launcher.selects, &given));
        self.call.variables.extend(given.iter().filter_map(script::assignment));
        let word = |text: &str| match text.contains('*') {
            true => self.call.words[0].clone(),
            false => Word { text: text.to_owned(), is_glob: false },
        };
        let words = launcher.becomes.as_ref().unwrap_or(&launcher.words).split_whitespace().map(word);
        self.launchers.extend(words.chain(flags::only(&launcher.keeps, &given)));
    }
}

/// How many words a launcher takes up at the start of a call, and those of them that are its flags.
fn opening(launcher: &Launcher, words: &[Word]) -> Option<(usize, Vec<Word>)> {
    let mut wanted = launcher.words.split(' ').peekable();
    wanted.next().filter(|first| fits(first, name_of(&words[0].text)))?;
    let (mut at, mut given) = (1, Vec::new());
    while let Some(word) = words.get(at) {
        if wanted.next_if_eq(&&*word.text).is_some() {
            at += 1;
            continue;
        }
        let listed = [&launcher.keeps, &launcher.enters, &launcher.selects, &launcher.drops]
            .map(|it| flags::length(it, &words[at..]));
        let is_other = word.text.starts_with('-') || script::assignment(word).is_some();
        let Some(length) = listed.into_iter().flatten().next().or(is_other.then_some(1)) else { break };
        given.extend_from_slice(&words[at..at + length]);
        at += length;
    }
    wanted.next().is_none().then_some((at, given))
}

/// A program's name, without its folder or what Windows adds.
pub fn name_of(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}
