//! Shortens the addresses, paths and qualified names in a message, each to the part that a reader knows it by.

use super::length;
use super::wording::{Fault, fault_in, has_subject, is_exception};
use crate::model::clipped;
use crate::patterns::Paths;

/// A name of this length is left as it is.
const SHORT: usize = 24;
const LONGEST: usize = 44;
const SHORT_HASH: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    /// An address keeps its host and file, and a path its last folder.
    Light,
    /// Only the host, the file or the class is left.
    Deep,
    /// What stands in brackets goes, unless it states the fault.
    Asides,
}

/// Without what only a machine needs: the checkout's folder, an exception's package, most of a hash.
pub fn plain(text: &str, paths: &Paths) -> String {
    replace_names(text, |name| {
        let in_checkout = (name.starts_with('/') || name.get(1..3).is_some_and(|it| it == ":\\" || it == ":/"))
            .then(|| paths.in_checkout(name))
            .filter(|path| !path.is_absolute() && !path.is_empty());
        match (in_checkout, name.rsplit_once('.')) {
            (Some(path), _) => path.to_string(),
            (_, Some((_, class))) if is_exception(name) && !["Error", "Exception"].contains(&class) => class.to_owned(),
            _ => name.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).map(without_long_hash).collect(),
        }
    })
}

fn without_long_hash(piece: &str) -> String {
    let digits = piece.bytes().take_while(u8::is_ascii_hexdigit).count();
    if digits >= 32 { [&piece[..SHORT_HASH], &piece[digits..]].concat() } else { piece.to_owned() }
}

pub fn shortened(text: &str, cut: Cut) -> String {
    if cut == Cut::Asides {
        return without_asides(text);
    }
    replace_names(text, |name| {
        let short = match name.split_once("://") {
            Some((_, address)) if !address.starts_with('/') => short_address(address, cut),
            _ if length(name) <= SHORT => return name.to_owned(),
            _ if name.contains(['/', '\\']) => short_path(name, cut),
            _ => unqualified(name, cut).to_owned(),
        };
        if cut == Cut::Deep { without_middle(&short, LONGEST) } else { short }
    })
}

/// Replaces each run of characters that could be one name or address.
fn replace_names(text: &str, replace: impl Fn(&str) -> String) -> String {
    let is_edge = |c: char| c.is_whitespace() || "\"'`‘’“”()[]{}<,;".contains(c);
    let replaced = |piece: &str| {
        let name = piece.trim_end_matches(|c| is_edge(c) || ".:>".contains(c));
        let start = name.find('=').filter(|&at| !name[..at].contains('/')).map_or(0, |at| at + 1);
        [&name[..start], &replace(&name[start..]), &piece[name.len()..]].concat()
    };
    text.split_inclusive(is_edge).map(replaced).collect()
}

fn short_address(address: &str, cut: Cut) -> String {
    let address = address.split(['?', '#']).next().unwrap_or(address).trim_end_matches('/');
    let Some((authority, path)) = address.split_once('/') else { return address.to_owned() };
    let host = authority.rsplit('@').next().unwrap_or(authority);
    match path.rsplit_once('/') {
        Some((_, file)) if length(path) > SHORT => short_path(&format!("{host}/…/{file}"), cut),
        _ => format!("{host}/{path}"),
    }
}

fn short_path(path: &str, cut: Cut) -> String {
    const TELLING: usize = 8;
    let parts: Vec<&str> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let is_host = |part: &str| path.starts_with(part) && part.trim_matches('.').contains('.');
    match parts[..] {
        [host, "…", _] if cut == Cut::Deep && length(path) > LONGEST => host.to_owned(),
        [_, "…", _] => path.to_owned(),
        [host, _, _, .., last] if is_host(host) => format!("{host}/…/{last}"),
        [_, .., last] if cut == Cut::Deep && length(last) >= TELLING && !path.starts_with('@') => last.to_owned(),
        [_, .., folder, last] => format!("…/{folder}/{last}"),
        _ => path.to_owned(),
    }
}

/// `Cart.total` for `org.shop.Cart.total`, and `core:jar:1.0` for `org.shop:core:jar:1.0`.
pub fn unqualified(name: &str, cut: Cut) -> &str {
    let is_package = |text: &str| text.contains('.') && text.starts_with(char::is_lowercase);
    let class = name.match_indices('.').map(|(at, _)| at + 1).find(|&at| name[at..].starts_with(char::is_uppercase));
    match (class, name.rmatch_indices("::").nth(1), name.split_once(':')) {
        (Some(at), ..) if name.starts_with(char::is_lowercase) && !name[..at].contains(':') => &name[at..],
        (_, Some((at, _)), _) => &name[at + 2..],
        (.., Some((group, rest))) if cut == Cut::Deep && is_package(group) && rest.starts_with(char::is_alphabetic) => {
            rest
        }
        _ => name,
    }
}

fn without_middle(text: &str, room: usize) -> String {
    let over = length(text).saturating_sub(room);
    if over == 0 {
        return text.to_owned();
    }
    let head = room * 3 / 5;
    text.chars().take(head).chain(['…']).chain(text.chars().skip(head + over + 1)).collect()
}

fn without_asides(text: &str) -> String {
    const SHORTEST: usize = 16;
    let (mut kept, mut openings) = (String::new(), Vec::new());
    for c in text.chars() {
        kept.push(c);
        if "([{".contains(c) {
            openings.push(kept.len());
        } else if ")]}".contains(c)
            && let Some(start) = openings.pop()
            && length(&kept[start..]) > SHORTEST
            && let outside = text.replacen(&kept[start..], "", 1)
            // The names of a type's fields may be any words.
            && (fault_in(&kept[start..]) != Fault::Stated || c == '}' && kept[start..].contains("; "))
            // Otherwise the brackets hold the point.
            && fault_in(&outside) == Fault::Stated
            && has_subject(&outside)
        {
            kept.replace_range(start..kept.len() - 1, "…");
        }
    }
    kept.replace(" (…)", "").trim_end_matches(" […]").to_owned()
}

/// Two values in `room` characters together, from shortly before where they differ.
pub fn contrasted(values: [&str; 2], room: usize) -> [String; 2] {
    const CONTEXT: usize = 6;
    let [one, other] = values.map(length);
    if one + other <= room {
        return values.map(str::to_owned);
    }
    let shared = values[0].chars().zip(values[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared + CONTEXT > room / 2 { shared.saturating_sub(CONTEXT) } else { 0 };
    let values = values.map(|it| {
        if skipped > 0 { ['…'].into_iter().chain(it.chars().skip(skipped)).collect() } else { it.to_owned() }
    });
    let room_beside = |other: &str| room - length(other).min(room.div_ceil(2));
    [clipped(&values[0], room_beside(&values[1])), clipped(&values[1], room_beside(&values[0]))]
}
