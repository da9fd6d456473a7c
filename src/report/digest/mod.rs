//! Renders the release digest. `words`, `watch` and `period` hold what every format says; the others only lay it out.

mod chart;
mod html;
mod markdown;
mod period;
mod slack;
mod terminal;
mod watch;
mod words;

pub use html::render as html;
pub use markdown::render as markdown;
pub use slack::render as slack;
pub use terminal::render as terminal;
