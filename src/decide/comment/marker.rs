//! The hidden mark by which the comment is found again. Released comments carry it, so it can never change.

const OPENING: &str = "<!-- ci-triage";
const CLOSING: &str = " -->";
const SIGNED: &str = " by ";
/// The most that marking adds to a comment.
pub const ROOM: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker<'a> {
    /// The app that says it wrote the comment.
    pub signer: Option<&'a str>,
}

impl<'a> Marker<'a> {
    /// Only the end of the first line counts, so a reply that quotes it, or a bot that echoes a title, is not marked.
    pub fn find(body: &'a str) -> Option<Self> {
        let line = body.lines().next().filter(|line| !line.starts_with('>'))?;
        let inside = line.trim_end().strip_suffix(CLOSING)?.rsplit_once(OPENING)?.1;
        let signer = inside.strip_prefix(SIGNED);
        (inside.is_empty() || signer.is_some()).then_some(Self { signer })
    }

    /// The comment with this marker at the end of its first line.
    pub fn put_on(self, comment: &str) -> String {
        let (headline, rest) = comment.split_once('\n').unwrap_or((comment, ""));
        let signature = self.signer.map(|signer| format!("{SIGNED}{signer}")).unwrap_or_default();
        format!("{headline} {OPENING}{signature}{CLOSING}\n{rest}").trim_end().to_owned()
    }
}
