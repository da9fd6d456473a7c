//! Judges a value by its look: a secret, or a word, path or placeholder that the reader needs.

use super::{MASK, Span};

/// What stands where a secret would, in settings and in code.
const SETTINGS: &str = "true false none null nil undefined yes no on off read write inherit include omit same-origin \
    auto always never enabled disabled default empty unset notset set str string bytes int bool boolean any text optional \
    redacted masked hidden filtered value ok passed failed skipped error";
/// Words that show a value to be a complaint about the secret.
const COMPLAINTS: &str = "must should cannot can't not required invalid missing incorrect wrong expired too please \
    expected provided specified authentication mismatch unauthorized forbidden denied enter";
/// Words that may follow a flag's name in a sentence.
const LINKING_WORDS: &str = "is are was be been can has have does may will the a an to of or and for in via with when \
    if from that this option flag argument parameter instead requires";

pub fn is_listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn has_letter(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub fn is_hex(text: &str) -> bool {
    text.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

/// Capitals and small letters with few syllables among them, unlike a name in camel case.
pub fn is_random(text: &str) -> bool {
    let runs = || text.as_bytes().split(|byte| !byte.is_ascii_lowercase());
    let is_syllable = |run: &&[u8]| run.len() >= 3 && run.iter().any(|byte| b"aeiouy".contains(byte));
    let in_syllables: usize = runs().filter(is_syllable).map(<[u8]>::len).sum();
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    let small_runs = runs().filter(|run| !run.is_empty()).count();
    text.len() >= 10 && capitals * 8 >= text.len() && small_runs * 9 >= text.len() && in_syllables * 5 < text.len() * 2
}

/// Long and made by a machine: random, hexadecimal or a UUID.
pub fn is_generated(text: &str) -> bool {
    let digit_runs = |part: &str| part.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    let is_jumble = |part: &str| {
        let is_one_case = !part.contains(char::is_uppercase) || !part.contains(char::is_lowercase);
        part.len() >= 16 && has_letter(part) && has_digit(part) && (is_one_case || digit_runs(part) >= 3)
    };
    text.len() >= 16 && (is_random(text) || parts(text).any(is_jumble) || text.len() >= 32 && is_hex(text))
}

/// Not a series of short words, as the name of a test or a variable is.
pub fn is_opaque(text: &str) -> bool {
    is_generated(text) || parts(text).any(|part| part.len() >= 16 || part.len() >= 10 && has_digit(part))
}

pub fn is_version(text: &str) -> bool {
    let numbers = text.trim_start_matches(['v', '^', '~', '>', '=']);
    numbers.contains('.') && numbers.split('.').take(2).all(|part| part.parse::<u16>().is_ok())
}

/// A number with its unit, a date or a time, of which tables are full.
pub fn is_measure(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.matches(char::is_alphabetic).count() <= 3
}

/// What a person might choose as a password, and would not write as a word or as a place in a file.
pub fn is_password_like(text: &str) -> bool {
    let has_symbol = text.trim_end_matches('!').contains(['!', '#', '$', '%', '^']);
    let has_many_capitals =
        text.matches(char::is_uppercase).count() * 3 >= text.len() && text.contains(char::is_lowercase);
    let is_unbroken = text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_place = text.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok());
    let is_mixed = has_letter(text) && (has_digit(text) || has_symbol || has_many_capitals || is_unbroken);
    text.len() >= 6 && is_mixed && !is_place && !text.contains(' ') || is_generated(text)
}

/// It could be no ordinary name, version or path, so a weak hint is enough to mask it.
pub fn is_unmistakable(text: &str) -> bool {
    let is_chosen = text.contains(char::is_uppercase)
        && text.contains(char::is_lowercase)
        && has_digit(text)
        && !text.contains(['_', '-', '.', '/', ':', '(', '[']);
    let is_hash = is_hex(text) && matches!(text.len(), 40 | 64);
    is_password_like(text) && !is_measure(text) && !is_path(text) && (is_chosen || is_generated(text) && !is_hash)
}

/// As in `AADSTS50011` or `ORA-01017`.
pub fn is_error_code(text: &str) -> bool {
    let number = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let digits = number.strip_prefix('-').unwrap_or(number);
    number.len() < text.len() && (3..=8).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// The quoted text that follows its type and length, as PHP dumps it.
pub fn after_type(text: &str) -> Option<&str> {
    text.strip_prefix("string(")?.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(") ")
}

pub fn is_complaint(text: &str) -> bool {
    text.split(' ').any(|word| is_listed(COMPLAINTS, word.trim_end_matches(['.', ',', ':'])))
}

/// Several unquoted words up to the end of the line, which are neither code nor a message about the variable.
pub fn is_passphrase(text: &str) -> bool {
    const MAX_BYTES: usize = 250;
    const MESSAGES: &str = "variable unbound unset undefined unknown empty null set found such failed error deprecated \
        characters";
    text.len() <= MAX_BYTES
        && text.starts_with(char::is_alphanumeric)
        && text.trim_end().contains(' ')
        && !text.contains(['=', ':', '(', '[', '{', '|', '"', '`', '*', ';'])
        && !text.contains(" #")
        && !is_complaint(text.trim_end())
        && !text.split_whitespace().any(|word| is_listed(MESSAGES, word.trim_end_matches(['.', ','])))
}

pub fn is_prose(text: &str) -> bool {
    is_complaint(text) || is_listed(LINKING_WORDS, text)
}

/// The name of a constant, a type or an error.
pub fn is_identifier(text: &str) -> bool {
    const ENDINGS: [&str; 7] = ["Str", "String", "Error", "Exception", "Field", "Type", "Token"];
    let is_constant = text.contains('_') && text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    (is_constant || ENDINGS.iter().any(|ending| text.ends_with(ending))) && !is_generated(text)
}

/// A mask, a setting, or a reference to a secret that is kept elsewhere.
pub fn is_placeholder(text: &str) -> bool {
    let is_variable = text.strip_prefix('$').is_some_and(|name| {
        let is_jumble = has_digit(name) && name.contains(char::is_lowercase) && name.contains(char::is_uppercase);
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c)) && !is_jumble;
        name.starts_with(['{', '(']) || is_name
    });
    let is_bracketed = ["<>", "[]", "{}", "()", "%%"]
        .iter()
        .any(|pair| text.starts_with(&pair[..1]) && (text.ends_with(&pair[1..]) || !is_password_like(text)));
    let is_blanked = text.starts_with(MASK) || text.contains("${{") || text.chars().all(|c| "*xX.•…-_?".contains(c));
    text.len() < 3 || is_blanked || is_variable || is_bracketed || is_listed(SETTINGS, text.trim_end_matches('.'))
}

pub fn is_path(text: &str) -> bool {
    const FILES: &str = "json pem key txt p12 pfx jks yml yaml toml env gpg asc crt js ts py rs go rb java";
    const FOLDERS: &str = "tmp home usr var opt etc run root users private";
    let is_rooted = text.starts_with(['/', '\\']) || ["./", "../", "~/"].iter().any(|root| text.starts_with(root));
    let has_drive = matches!(text.as_bytes(), [_, b':', b'\\' | b'/', ..]);
    let is_file = text.rsplit_once('.').is_some_and(|(_, ending)| is_listed(FILES, ending));
    let is_one_jumble = text.rfind('/') == Some(0) && is_password_like(text);
    let in_known_folder =
        text.strip_prefix('/').and_then(|path| path.split_once('/')).is_some_and(|(top, _)| is_listed(FOLDERS, top));
    has_drive || is_file || in_known_folder || is_rooted && !is_one_jumble && !is_random(text)
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// A run of base64 with the `=` that follow it.
pub fn padded(line: &str, run: Span) -> Span {
    run.start..run.end + line[run.end..].bytes().take(2).take_while(|&byte| byte == b'=').count()
}

/// Each run of at least `least` bytes that are all `wanted`. Most of the line is skipped unread.
pub fn long_runs(line: &str, least: usize, wanted: impl Fn(u8) -> bool) -> impl Iterator<Item = Span> {
    let (bytes, mut start) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        while let Some(last) = bytes.get(start..start + least)?.iter().rposition(|&byte| !wanted(byte)) {
            start += last + 1;
        }
        let run = start..start + bytes[start..].iter().take_while(|&&byte| wanted(byte)).count();
        start = run.end;
        Some(run)
    })
}

/// Where the words end that another program has put before two lines, numbers aside.
pub fn shared_lead(one: impl Iterator<Item = u8>, other: impl Iterator<Item = u8>) -> usize {
    let is_alike = |(one, other): &(u8, u8)| one == other || one.is_ascii_digit() && other.is_ascii_digit();
    let shared = one.zip(other).take_while(is_alike).enumerate();
    shared.filter(|(_, (byte, _))| *byte == b' ').last().map_or(0, |(at, _)| at)
}
