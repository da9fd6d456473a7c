//! Opens an answer with the notice that it is about another commit than the one that was asked for.

use serde::Serialize;

use super::terminal::canvas::{BOLD, Canvas, PLAIN};
use super::{Screen, escape};

pub fn terminal(notice: Option<&str>, screen: Screen) -> String {
    let Some(notice) = notice else { return String::new() };
    let mut canvas = Canvas::new(screen);
    canvas.prose((PLAIN, ""), BOLD, notice);
    canvas.finish() + "\n"
}

pub fn markdown(notice: Option<&str>) -> String {
    notice.map(|notice| format!("**{}**\n\n", escape::markdown(notice))).unwrap_or_default()
}

pub fn line(notice: Option<&str>) -> String {
    notice.map(|notice| escape::terminal(notice) + "\n").unwrap_or_default()
}

pub fn json<'a>(notice: Option<&'a str>, body: impl Serialize + 'a) -> impl Serialize + 'a {
    #[derive(Serialize)]
    struct Opened<'a, T> {
        #[serde(skip_serializing_if = "Option::is_none")]
        notice: Option<&'a str>,
        #[serde(flatten)]
        body: T,
    }
    Opened { notice, body }
}
