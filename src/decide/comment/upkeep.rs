//! Decides which comments are ours, and whether to create, edit or leave the one that stays.

use super::marker::Marker;
use crate::model::Comment;

pub use super::marker::ROOM as MARKER_ROOM;

/// Who a workflow's own token writes as.
pub const ACTIONS_LOGIN: &str = "github-actions[bot]";

#[derive(Debug)]
pub enum Plan {
    /// The pull request was never red.
    StaySilent,
    Create {
        body: String,
    },
    /// `body` is `None` when the comment already says it.
    Keep {
        comment: Comment,
        body: Option<String>,
        duplicates: Vec<u64>,
    },
}

/// Whether the token's login is needed to tell whose this comment is.
pub fn is_marked(comment: &Comment) -> bool {
    Marker::find(&comment.body).is_some()
}

/// `login` is the token's, where GitHub tells it. Every process keeps the oldest comment, so rivals agree.
pub fn plan(comments: &[Comment], login: Option<&str>, text: &str, red: bool) -> Plan {
    let own = || comments.iter().filter(|comment| is_own(comment, login));
    let by_another_app = |comment: &Comment| signer(comment).is_some();
    let Some(kept) = own().min_by_key(|comment| (by_another_app(comment), comment.id)) else {
        return if red { Plan::Create { body: Marker { signer: None }.put_on(text) } } else { Plan::StaySilent };
    };
    let body = Marker { signer: signer(kept) }.put_on(text);
    let duplicates = own().filter(|other| other.id != kept.id && other.author == kept.author);
    Plan::Keep {
        comment: kept.clone(),
        body: (body != kept.body).then_some(body),
        duplicates: duplicates.map(|comment| comment.id).collect(),
    }
}

/// Anyone can paste the marker, so the author must fit too. GitHub tells a person's token its login, but not an
/// app's: then ours is a comment by Actions, or by an app that the marker names.
fn is_own(comment: &Comment, login: Option<&str>) -> bool {
    let (Some(marker), Some(author)) = (Marker::find(&comment.body), comment.author.as_deref()) else { return false };
    match login {
        Some(login) => author.eq_ignore_ascii_case(login),
        None => author == ACTIONS_LOGIN || marker.signer.is_some() && marker.signer == signer(comment),
    }
}

/// The login of the app that wrote `sent`, for when the answer to that request was lost.
pub fn app_that_wrote<'a>(comments: &'a [Comment], sent: &str, newer_than: u64) -> Option<&'a str> {
    comments.iter().filter(|comment| comment.id > newer_than && comment.body == sent).find_map(signer)
}

/// The author, if it is an app other than Actions. No person's login can hold a bracket.
fn signer(comment: &Comment) -> Option<&str> {
    comment.author.as_deref().filter(|author| author.ends_with("[bot]") && *author != ACTIONS_LOGIN)
}
