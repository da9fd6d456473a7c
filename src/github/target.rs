//! Understands GitHub's addresses: what a pasted URL or a git remote names, and where that site's API is.

use url::Url;

const DOT_COM: &str = "github.com";
const DATA_RESIDENCY: &str = ".ghe.com";

/// A GitHub as people browse it: github.com, NAME.ghe.com or an Enterprise Server.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// With its port, if that is not the usual one.
    pub host: String,
    secure: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// `None` when only a name or an id was given.
    pub site: Option<Site>,
    pub repo: String,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Run {
        id: u64,
        attempt: Option<u32>,
    },
    Job(u64),
    /// A job, or else a check of a test reporter or another app. Their addresses are alike.
    Check(u64),
    Pull(u64),
    Commit(String),
}

impl Default for Site {
    fn default() -> Self {
        Self::named(DOT_COM)
    }
}

impl Site {
    pub fn named(host: &str) -> Self {
        let host = host.to_ascii_lowercase();
        let bare = ["www.", "api.", "ssh."].iter().find_map(|prefix| host.strip_prefix(prefix));
        let hosted = bare.filter(|bare| *bare == DOT_COM || bare.ends_with(DATA_RESIDENCY));
        Self { host: hosted.unwrap_or(&host).to_owned(), secure: true }
    }

    /// The site that a web or API address belongs to.
    pub fn of(url: &Url) -> Self {
        let site = Self::named(&super::transport::host_of(url));
        Self { secure: url.scheme() != "http" || !site.is_enterprise_server(), ..site }
    }

    pub fn is_enterprise_server(&self) -> bool {
        self.host != DOT_COM && !self.host.ends_with(DATA_RESIDENCY)
    }

    pub fn api(&self) -> String {
        match (self.is_enterprise_server(), self.secure) {
            (false, _) => format!("https://api.{}", self.host),
            (true, true) => format!("https://{}/api/v3", self.host),
            (true, false) => format!("http://{}/api/v3", self.host),
        }
    }

    /// Reads `OWNER/NAME`, `HOST/OWNER/NAME` or any form of a git remote's address.
    pub fn with_repo(text: &str) -> Option<(Option<Self>, String)> {
        let text = text.trim().trim_end_matches('/');
        let text = text.strip_suffix(".git").unwrap_or(text);
        if is_repo(text) {
            return Some((None, text.to_owned()));
        }
        let address = match text.split_once(':') {
            Some((_, rest)) if rest.starts_with("//") => text.to_owned(),
            Some((login, path)) => format!("ssh://{login}/{}", path.trim_start_matches('/')),
            None if text.starts_with(['/', '.']) => return None,
            None => format!("https://{text}"),
        };
        let url = Url::parse(&address).ok()?;
        let (host, repo) = (url.host_str()?, url.path().trim_start_matches('/'));
        let site = match url.scheme() {
            "http" | "https" => Some(Self::of(&url)),
            // An alias from ~/.ssh/config, such as `work` or `github.com-work`, says nothing of the site.
            _ if !host.contains('.') || host.starts_with("github.com-") => None,
            _ => Some(Self::named(host)),
        };
        is_repo(repo).then(|| (site, repo.to_owned()))
    }
}

/// Whether this is a well-formed `OWNER/NAME`.
pub fn is_repo(text: &str) -> bool {
    let is_part = |part: &str| {
        !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    text.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

impl Target {
    /// Reads the web or API address of a run, attempt, job, pull request or commit.
    pub fn from_url(text: &str) -> Option<Self> {
        // Copied from a sentence or a chat, it brings punctuation along.
        let text = text.trim().trim_start_matches(['<', '(']).trim_end_matches(['>', ')', '.', ',']);
        let url = Url::parse(&if text.contains("://") { text.to_owned() } else { format!("https://{text}") }).ok()?;
        let segments: Vec<&str> = url.path_segments()?.filter(|segment| !segment.is_empty()).collect();
        let path = match segments[..] {
            ["api", "v3", "repos", ..] => &segments[3..],
            ["repos", ..] => &segments[1..],
            _ => &segments[..],
        };
        let [owner, name, rest @ ..] = path else { return None };
        let repo = format!("{owner}/{name}");
        let chosen = url.query_pairs().find(|(key, _)| key == "check_run_id").and_then(|(_, id)| id.parse().ok());
        let subject = chosen.map(Subject::Check).or_else(|| Subject::at(rest))?;
        let sound = matches!(url.scheme(), "http" | "https") && is_repo(&repo);
        sound.then(|| Self { site: Some(Site::of(&url)), repo, subject })
    }
}

impl Subject {
    fn at(path: &[&str]) -> Option<Self> {
        let is_sha = |text: &str| text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(match *path {
            ["actions", "runs", _, "job", id, ..] | ["actions", "jobs", id, ..] => Self::Job(id.parse().ok()?),
            ["runs" | "check-runs", id] => Self::Check(id.parse().ok()?),
            ["actions", "runs", id, "attempts", number, ..] => {
                Self::Run { id: id.parse().ok()?, attempt: Some(number.parse().ok()?) }
            }
            ["actions", "runs", id, ..] => Self::Run { id: id.parse().ok()?, attempt: None },
            ["commit" | "commits", sha, ..] | ["pull", _, "commits", sha] if is_sha(sha) => {
                Self::Commit(sha.to_ascii_lowercase())
            }
            ["pull" | "pulls", number, ..] => Self::Pull(number.parse().ok()?),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_names_its_subject() {
        let run = |attempt| Subject::Run { id: 7, attempt };
        for (path, subject) in [
            ("actions/runs/7/", run(None)),
            ("actions/runs/7?pr=3#summary-1", run(None)),
            ("actions/runs/7/workflow", run(None)),
            ("actions/runs/7).", run(None)),
            ("actions/runs/7/attempts/2", run(Some(2))),
            ("actions/runs/7/job/37000000001?pr=3#step:4:12", Subject::Job(37_000_000_001)),
            ("runs/9?check_suite_focus=true", Subject::Check(9)),
            ("pull/3/checks?check_run_id=9", Subject::Check(9)),
            ("pull/3/files#diff-1", Subject::Pull(3)),
            ("pull/3/checks", Subject::Pull(3)),
            ("pull/3/commits/ABCDEF0", Subject::Commit("abcdef0".into())),
            ("commit/abcdef0/checks", Subject::Commit("abcdef0".into())),
        ] {
            for start in ["https://github.com", "github.com", "http://www.github.com", "https://api.github.com/repos"] {
                let expected = Target { site: Some(Site::default()), repo: "o/r".into(), subject: subject.clone() };
                assert_eq!(Target::from_url(&format!("{start}/o/r/{path}")), Some(expected), "{start} {path}");
            }
        }
    }

    #[test]
    fn other_addresses_name_nothing() {
        for url in ["https://github.com/o/r", "https://github.com/o/r/issues/3", "ftp://github.com/o/r/pull/3"] {
            assert_eq!(Target::from_url(url), None, "{url}");
        }
    }

    #[test]
    fn each_kind_of_site_has_its_api() {
        let api = |url| Target::from_url(url).unwrap().site.unwrap().api();
        assert_eq!(api("https://github.com/o/r/pull/1"), "https://api.github.com");
        assert_eq!(api("https://acme.ghe.com/o/r/pull/1"), "https://api.acme.ghe.com");
        assert_eq!(api("https://github.com@git.example:8443/o/r/pull/1"), "https://git.example:8443/api/v3");
    }

    #[test]
    fn remotes_name_their_site_and_repository() {
        for (remote, host) in [
            ("o/r", None),
            ("git@work:o/r.git", None),
            ("git@github.com:o/r.git", Some("github.com")),
            ("ssh://git@ssh.github.com:443/o/r", Some("github.com")),
            ("https://user:secret@git.example/o/r.git/", Some("git.example")),
            ("git.example/o/r", Some("git.example")),
        ] {
            assert_eq!(Site::with_repo(remote), Some((host.map(Site::named), "o/r".to_owned())), "{remote}");
        }
        assert_eq!(Site::with_repo("/srv/git/r.git"), None);
    }
}
