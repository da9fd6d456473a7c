//! What can go wrong with a request, each with its next step.

use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// `anonymous` holds the remedy for having no token, when none was sent.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("GitHub rejected the token (401). Renew GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`")]
    BadToken,
    #[error("GitHub allows this only with a token. {remedy}")]
    NoToken { remedy: String },
    #[error("GitHub refused (403): {message}. {}", forbidden_step(message, needs.as_deref()))]
    Forbidden { message: String, needs: Option<String> },
    #[error("GitHub does not have it (404). {}", not_found_step(anonymous.as_deref()))]
    NotFound { anonymous: Option<String> },
    #[error("GitHub no longer keeps it (410)")]
    Gone,
    #[error("GitHub's rate limit is spent. Try again in {}{}", span(*wait), quota_step(anonymous.as_deref()))]
    RateLimited { wait: Duration, anonymous: Option<String> },
    #[error("GitHub refused ({status}): {message}")]
    Refused { status: u16, message: String },
    #[error("{host} answered {status}. Try again later")]
    Server { host: String, status: u16 },
    #[error("no answer from {host}: {reason}. Check the network, HTTPS_PROXY and GITHUB_API_URL, then try again")]
    Connection { host: String, reason: String },
    #[error(
        "the certificate of {host} is not trusted ({reason}). If a private authority signed it, add that authority to \
         the system's certificates or, on Linux, name its file in SSL_CERT_FILE"
    )]
    Certificate { host: String, reason: String },
    #[error("{host} did not answer in time. Check the network and HTTPS_PROXY, then try again")]
    TimedOut { host: String },
    #[error("the answer is not from GitHub's API: {0}. Check GITHUB_API_URL; Enterprise Server's ends in /api/v3")]
    Malformed(String),
    #[error("{host} sent a page of its own in place of the log. Check the network and HTTPS_PROXY, then try again")]
    NotALog { host: String },
    #[error("GitHub does not list all of them, as there are too many")]
    Capped,
    #[error("the call was cancelled")]
    Cancelled,
    #[error("cannot set up the connection: {0}")]
    Setup(String),
}

impl Error {
    /// Whether the same request may well succeed later. A write that ended so may have taken effect.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::RateLimited { .. } | Self::Server { .. } | Self::Connection { .. } | Self::TimedOut { .. })
    }

    /// Whether a long wait should go on despite it. During an outage a proxy may answer with a page of its own.
    pub fn is_outage(&self) -> bool {
        self.is_transient() || matches!(self, Self::Malformed(_) | Self::NotALog { .. })
    }

    /// Whether the token lacks a permission, as opposed to being barred by an organisation's or a repository's setting.
    pub fn is_lack_of_permission(&self) -> bool {
        matches!(self, Self::Forbidden { message, .. } if other_cause(message).is_none())
    }

    pub(super) fn setup(error: &(dyn std::error::Error + 'static)) -> Self {
        Self::Setup(root_cause(error))
    }
}

/// The innermost cause. The outer ones repeat the URL, whose query may be a signature.
pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}

pub(super) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

/// Words of a 403 that no permission would lift, each with its remedy.
const OTHER_CAUSES: [(&str, &str); 6] = [
    ("SAML", "Authorise the token for the organisation's single sign-on"),
    ("IP allow list", "Use a machine whose address the organisation allows"),
    ("forbids access via", "Use a kind of token that the organisation allows"),
    ("suspended", "An owner must lift the suspension first"),
    ("archived", "A maintainer must lift that first"),
    ("locked", "A maintainer must lift that first"),
];

fn other_cause(message: &str) -> Option<&'static str> {
    OTHER_CAUSES.iter().find(|(words, _)| message.contains(words)).map(|&(_, remedy)| remedy)
}

/// GitHub writes `pull_requests=read,issues=read; contents=read`, where `,` means "and" and `;` means "or".
fn forbidden_step(message: &str, needs: Option<&str>) -> String {
    let spelt = |permission: &str| format!("`{}`", permission.trim().replace('_', "-").replace('=', ": "));
    let all_of = |set: &str| set.split(',').map(spelt).collect::<Vec<_>>().join(" and ");
    match (other_cause(message), needs.filter(|needs| needs.contains('='))) {
        (Some(remedy), _) => remedy.to_owned(),
        (None, Some(needs)) => {
            format!("Give the token {}", needs.split(';').map(all_of).collect::<Vec<_>>().join(", or "))
        }
        (None, None) => "Check the token's permissions for this repository".to_owned(),
    }
}

fn not_found_step(anonymous: Option<&str>) -> String {
    match anonymous {
        Some(remedy) => format!("Check the address; a private repository needs a token. {remedy}"),
        None => "Check the address, and that the token can see the repository".to_owned(),
    }
}

fn quota_step(anonymous: Option<&str>) -> String {
    anonymous.map(|remedy| format!(", or use a token, which has a higher limit. {remedy}")).unwrap_or_default()
}

pub(super) fn span(wait: Duration) -> String {
    match wait.as_secs() {
        seconds @ ..120 => format!("{} s", seconds.max(1)),
        seconds => format!("{} minutes", seconds.div_ceil(60)),
    }
}
