//! The calls that a script makes, each with its folder and its variables.

pub mod flags;
pub mod launch;
mod shell;

use self::shell::{Part, Token};
use crate::log::Step;
use crate::model::RepoPath;
use crate::patterns::Paths;

/// Stands in a word for what only the running shell knew: a command's output, or a variable.
const OUTPUT: char = '\u{1}';
const VARIABLE: char = '\u{2}';
/// Stands for the path of the checkout where a script names it by a variable. It is that of GitHub's runners.
const WORKSPACE: &str = "/home/runner/work/repository/repository";
/// A few variables that each hold the last one twice would otherwise fill the memory.
const LONGEST_VALUE: usize = 200;
/// Words past these are not read.
const MOST_TOKENS: usize = 1000;
const KEYWORDS: [&str; 10] = ["if", "then", "elif", "else", "do", "while", "until", "!", "{", "}"];
/// Commands that run no tool.
const IDLE: [&str; 8] = ["echo", "printf", "set", "exit", "fi", "done", "true", "export"];

pub type Variables = Vec<(String, String)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub text: String,
    /// The shell expands its `*`.
    pub is_glob: bool,
}

impl Word {
    /// It is all one unknown variable, which may have held any flags.
    pub fn may_hide_flags(&self) -> bool {
        self.text.chars().eq([VARIABLE])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub words: Vec<Word>,
    /// From where the script began. `None` if it cannot be told.
    pub folder: Option<String>,
    /// The latest value of a name comes last.
    pub variables: Variables,
}

impl Call {
    pub fn text(&self) -> String {
        self.words.iter().map(|word| &*word.text).collect::<Vec<_>>().join(" ")
    }
}

pub fn of_step(step: &Step, paths: &Paths) -> Vec<Call> {
    let texts = || step.script.iter().map(|line| line.text.trim());
    let stated = texts().skip_while(|text| *text != "env:").filter_map(|text| text.split_once(": "));
    let variables = stated.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let shell = texts().find_map(|text| text.strip_prefix("shell: ")).unwrap_or_default().to_ascii_lowercase();
    let mut script = step.commands().join("\n");
    if ["pwsh", "powershell", "cmd.exe"].iter().any(|name| shell.contains(name)) {
        script = script.replace('\\', "/").replace("`\n", " ").replace("^\n", " ").replace("$env:", "$");
    }
    calls(&script, variables, paths)
}

pub fn calls(script: &str, mut variables: Variables, paths: &Paths) -> Vec<Call> {
    let (mut calls, mut words) = (Vec::new(), Vec::<Word>::new());
    let (mut folder, mut earlier_folders) = (Some(String::new()), Vec::new());
    for token in shell::tokens(script).into_iter().take(MOST_TOKENS).chain([Token::End]) {
        if let Token::Word(parts) = &token {
            let is_assignment = words.iter().all(|word| assignment(word).is_some() || word.text == "export");
            let is_keyword = |word: &Word| is_assignment && KEYWORDS.contains(&&*word.text);
            let room = MOST_TOKENS - words.len();
            words
                .extend(expanded(parts, &variables, is_assignment).into_iter().filter(|it| !is_keyword(it)).take(room));
            continue;
        }
        let mut words = std::mem::take(&mut words);
        let assigned: Variables = words.iter().map_while(assignment).collect();
        words.drain(..assigned.len());
        match words.first().map(|word| &*word.text) {
            None => variables.extend(assigned),
            Some("export") => variables.extend(words.iter().filter_map(assignment)),
            Some(verb @ ("cd" | "pushd")) => {
                earlier_folders.extend((verb == "pushd").then(|| folder.clone()));
                folder = words.get(1).and_then(|target| entered(folder.as_deref(), &target.text, paths));
            }
            Some("popd") => folder = earlier_folders.pop().flatten(),
            Some(program) if IDLE.contains(&program) => {}
            Some(_) => {
                calls.push(Call { words, folder: folder.clone(), variables: [&*variables, &*assigned].concat() })
            }
        }
        match token {
            Token::Open => earlier_folders.push(folder.clone()),
            Token::Close => folder = earlier_folders.pop().unwrap_or(folder),
            _ => {}
        }
    }
    calls
}

/// The folder of the last call, unless an earlier one runs in another folder below the script's own.
pub fn only_folder(calls: &[Call]) -> Option<&str> {
    let last = calls.last().map_or(Some(""), |call| call.folder.as_deref())?;
    calls.iter().all(|call| call.folder.as_deref().is_some_and(|it| it.is_empty() || it == last)).then_some(last)
}

pub fn is_absolute(path: &str) -> bool {
    RepoPath::from(path.replace('\\', "/")).is_absolute()
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Where a `cd` leads. `None` if that is unknown, or outside the checkout.
pub fn entered(from: Option<&str>, target: &str, paths: &Paths) -> Option<String> {
    let folder = match (is_absolute(target), from) {
        (true, _) => paths.in_checkout(&format!("{target}/")),
        (false, Some("")) => RepoPath::normal(target),
        (false, from) => RepoPath::normal(&format!("{}/{target}", from?)),
    };
    let is_plain = !target.contains([OUTPUT, VARIABLE, '~', '*']) && !target.starts_with('-');
    (is_plain && !folder.is_absolute() && !folder.starts_with("..")).then(|| folder.trim_end_matches('/').to_owned())
}

pub fn assignment(word: &Word) -> Option<(String, String)> {
    let (name, value) = word.text.split_once('=').filter(|(name, _)| is_name(name))?;
    Some((name.to_owned(), if value.len() > LONGEST_VALUE { VARIABLE.to_string() } else { value.to_owned() }))
}

/// The value of a variable outside quotes may be several words, except in an assignment.
fn expanded(parts: &[Part], variables: &Variables, may_assign: bool) -> Vec<Word> {
    let (mut words, mut word) = (Vec::new(), Word::default());
    for part in parts {
        match part {
            Part::Text { text, is_quoted } => {
                word.text.push(*text);
                word.is_glob |= *text == '*' && !is_quoted;
            }
            Part::Output => word.text.push(OUTPUT),
            Part::Variable { name, is_quoted } => {
                let known = variables.iter().rfind(|(known, _)| known == name).map(|(_, value)| &**value);
                let unknown = VARIABLE.to_string();
                let value = known.filter(|it| it.len() <= LONGEST_VALUE).unwrap_or(match &**name {
                    "" => "",
                    "GITHUB_WORKSPACE" => WORKSPACE,
                    _ => &unknown,
                });
                let stays_whole = *is_quoted || may_assign && assignment(&word).is_some();
                for character in value.chars() {
                    match character == ' ' && !stays_whole {
                        true => words.extend(Some(std::mem::take(&mut word)).filter(|it| !it.text.is_empty())),
                        false => word.text.push(character),
                    }
                }
            }
        }
    }
    words.push(word);
    words
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::patterns::Catalogue;

    static PATHS: LazyLock<Paths> = LazyLock::new(|| Catalogue::built_in().paths().clone());

    /// Each call as `folder> word|word`.
    fn outline(script: &str) -> Vec<String> {
        let line = |call: Call| {
            let words: Vec<_> = call.words.into_iter().map(|word| word.text.replace([OUTPUT, VARIABLE], "?")).collect();
            format!("{}> {}", call.folder.as_deref().unwrap_or("?"), words.join("|"))
        };
        calls(script, Vec::new(), &PATHS).into_iter().map(line).collect()
    }

    #[test]
    fn words_are_split_as_a_shell_splits_them() {
        assert_eq!(outline("a 'b c' \"d\"e \\\n f\\ g '' 2>&1 | h > out # i"), ["> a|b c|de|f g|", "> h"]);
        assert_eq!(outline("X='-a -b'; Y=$X; if ! t $Y \"$X\" $Z $(u (v)); then exit; fi"), ["> t|-a|-b|-a -b|?|?"]);
        assert_eq!(outline("cat <<'END' > a\npytest\nEND\nb"), ["> cat", "> b"]);
    }

    #[test]
    fn each_call_has_the_folder_that_the_script_is_in() {
        assert_eq!(outline("cd a/ && (cd ./b; t); u; cd ..; v"), ["a/b> t", "a> u", "> v"]);
        assert_eq!(
            outline("pushd a; t; popd; u; cd $X; v; cd $GITHUB_WORKSPACE/c; w"),
            ["a> t", "> u", "?> v", "c> w"]
        );
        assert_eq!(outline("(cd /tmp; t); cd ../b; u"), ["?> t", "?> u"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn a_quoted_word_is_read_back_whatever_stands_after_it(word in "[ -~é]{1,12}", rest in "[ -~\n]{0,30}") {
            let script = format!("t {}\n{rest}", crate::patterns::layout::quoted(&word));
            prop_assert_eq!(&outline(&script)[0], &format!("> t|{word}"));
        }
    }
}
