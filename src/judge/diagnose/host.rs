//! Tells whom a failed request was for: a host on the internet, or something that the job itself runs.

use crate::judge::rank::{Candidate, Signal};
use crate::patterns::words::{
    FILE_ENDINGS, HOST_OPENINGS, LISTENING, MADE_UP_HOSTS, OWN_ADDRESSES, PRIVATE_DOMAINS, PROBING, STARTING,
    UNSET_VALUES,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Peer {
    Outside,
    Own,
}

/// The peer that the line names, or failing that the nearest line before it, or the step's script. A request that
/// names none is the job's own if the step started a service.
pub fn peer_near(cause: &Candidate, candidates: &[Candidate], script: &[&str]) -> Option<Peer> {
    const REACH: usize = 60;
    const REACH_AFTER: usize = 3;
    let upto = candidates.partition_point(|other| other.line.ordinal <= cause.line.ordinal);
    let lines = candidates[..upto].iter().rev().take(REACH).map(|other| other.line.text.as_str());
    let in_script = || {
        let peers = || script.iter().filter_map(|line| peer_in(line));
        peers().find(|&peer| peer == Peer::Outside).or_else(|| peers().next())
    };
    let is_own_by_context = || {
        let mut after = candidates[upto..].iter().take(REACH_AFTER).map(|other| other.line.text.as_str());
        after.find_map(peer_in) == Some(Peer::Own) || lines.clone().chain(script.iter().copied()).any(starts_service)
    };
    lines.clone().find_map(peer_in).or_else(in_script).or_else(|| is_own_by_context().then_some(Peer::Own))
}

fn starts_service(text: &str) -> bool {
    LISTENING.is_in(text)
        || text.contains(" on port ") && STARTING.is_in(text)
        || text.contains("compose up") && PROBING.is_in(text)
}

/// The first host that the line names, in lower case.
pub fn named_in(text: &str) -> Option<String> {
    hosts(text)
        .find(|host| host.trim_end_matches('.').contains('.'))
        .map(|it| it.trim_end_matches('.').to_ascii_lowercase())
}

/// The host that the line names, or else one that a line just before it is fetching from.
pub fn named_near(cause: &Candidate, candidates: &[Candidate]) -> Option<String> {
    const REACH: u64 = 3;
    const REACH_IN_A_MESSAGE: u64 = 8;
    let reach = if cause.indentation() > 0 { REACH_IN_A_MESSAGE } else { REACH };
    let is_near = |other: &&Candidate| (1..=reach).contains(&cause.line.ordinal.wrapping_sub(other.line.ordinal));
    let before = candidates.iter().rev().filter(is_near).filter(|other| !other.has(Signal::Passing));
    let rest = candidates.iter().filter(|other| goes_on(cause, other));
    [cause].into_iter().chain(rest).chain(before).find_map(|line| named_in(&line.line.text))
}

/// The peer that the line names, or that the rest of its sentence does, across a colon at the end of a line or within a
/// drawn frame.
pub fn peer_of_wrapped(cause: &Candidate, candidates: &[Candidate]) -> Option<Peer> {
    const FRAMED_LINES: u64 = 4;
    let is_in_frame = |other: &Candidate| {
        (1..=FRAMED_LINES).contains(&other.line.ordinal.wrapping_sub(cause.line.ordinal))
            && [cause, other].iter().all(|line| line.line.text.trim_start().starts_with('│'))
    };
    let rest = candidates.iter().filter(|other| goes_on(other, cause) || goes_on(cause, other) || is_in_frame(other));
    [cause].into_iter().chain(rest).find_map(|line| peer_in(&line.line.text))
}

fn goes_on(line: &Candidate, next: &Candidate) -> bool {
    line.message.ends_with(':') && line.line.ordinal + 1 == next.line.ordinal
}

pub fn peer_in(text: &str) -> Option<Peer> {
    if hosts(text).any(is_public) {
        return Some(Peer::Outside);
    }
    let is_service = |host: &str| !host.is_empty() && !host.contains('.');
    let names_service = text.split("http://").skip(1).map(host_at).any(is_service);
    // Port 53 is the machine's DNS resolver.
    let is_own = (names_service || OWN_ADDRESSES.is_in(text)) && !text.contains(":53:");
    is_own.then_some(Peer::Own)
}

/// The hosts that a line names, in a URL or in the words of a common client.
fn hosts(text: &str) -> impl Iterator<Item = &str> {
    let with_tls_port = text.split([' ', '(']).filter(|word| word.trim_end_matches([')', ':', ',']).ends_with(":443"));
    let with_tls_port = with_tls_port.filter(|word| word.starts_with(char::is_alphabetic) && !word.contains('/'));
    HOST_OPENINGS.list.iter().flat_map(|opening| text.split(opening).skip(1)).chain(with_tls_port).map(host_at)
}

fn host_at(text: &str) -> &str {
    let authority = text.split(['/', ' ']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    host.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-').next().unwrap_or_default()
}

/// Whether a slip or an unset variable made the name, so that it will never resolve.
pub fn is_malformed(host: &str, script: &[&str]) -> bool {
    let has = |text: String| script.iter().any(|line| line.to_ascii_lowercase().contains(&text));
    // In `https://$EMPTY/install.sh` the path takes the host's place.
    let was_path = has(format!("/{host}")) && !has(format!("//{host}")) && has("://$".to_owned());
    was_path
        || host.split('.').any(|label| label.is_empty() || UNSET_VALUES.has(label))
        || host.rsplit('.').next().is_some_and(|ending| FILE_ENDINGS.has(ending))
}

/// A name on the internet, as opposed to a service container or a name that tests make up.
fn is_public(host: &str) -> bool {
    let Some((name, ending)) = host.rsplit_once('.') else { return false };
    ending.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !ending.is_empty()
        && !PRIVATE_DOMAINS.has(ending)
        && !MADE_UP_HOSTS.has(name.rsplit('.').next().unwrap_or(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_names_its_peer() {
        for (line, peer) in [
            ("GET https://ci:***@packages.larkspur.io/a failed", Some(Peer::Outside)),
            ("lookup larkspur.io on 127.0.0.53:53: server misbehaving", Some(Peer::Outside)),
            ("curl http://api:8080/orders", Some(Peer::Own)),
            ("connect ECONNREFUSED 127.0.0.1:5432", Some(Peer::Own)),
            ("GET https://api.example.com/a failed", None),
            ("curl http://$MIRROR/a.tgz", None),
        ] {
            assert_eq!(peer_in(line), peer, "{line}");
        }
    }
}
