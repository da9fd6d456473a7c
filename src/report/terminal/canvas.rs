//! Lays a stranger's text out to the screen's width, inert, and only then adds colour.

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::Action;
use crate::report::{Screen, escape};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
/// Prose is hard to read in lines longer than this, however wide the screen.
const PROSE_WIDTH: usize = 120;

pub fn style_of(action: Action) -> Style {
    match action {
        Action::Fix => AnsiColor::Red.on_default().bold(),
        Action::Investigate => AnsiColor::Yellow.on_default().bold(),
        Action::Retry => AnsiColor::Green.on_default().bold(),
        Action::Ignore => DIM,
    }
}

/// Inert text of at most `width` columns, ending in `…` if it was longer.
pub fn clip(text: &str, width: usize) -> String {
    let text = escape::terminal(text);
    if text.width() <= width {
        return text;
    }
    let mut used = 0;
    let fits = |c: &char| {
        // The selector that makes a symbol an emoji has no width itself, but doubles the symbol's.
        used += if *c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

pub struct Canvas {
    pub screen: Screen,
    text: String,
}

impl Canvas {
    pub fn new(screen: Screen) -> Self {
        Self { screen, text: String::new() }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn paint(&self, style: Style, text: &str) -> String {
        if self.screen.colour && !text.is_empty() { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// Adds a line that is already inert and fits.
    pub fn line(&mut self, line: &str) {
        self.text.push_str(line.trim_end());
        self.text.push('\n');
    }

    pub fn blank(&mut self) {
        self.line("");
    }

    /// One line of `text` beside a label of our own.
    pub fn clipped(&mut self, (label_style, label): (Style, &str), text: &str) {
        let text = clip(text, self.screen.width.saturating_sub(label.width()));
        self.line(&format!("{}{text}", self.paint(label_style, label)));
    }

    pub fn prose(&mut self, label: (Style, &str), style: Style, text: &str) {
        self.hang(label, style, text, self.screen.width.min(PROSE_WIDTH), usize::MAX);
    }

    /// Wraps `text` beside a label of our own, in at most `max_lines`.
    pub fn hang(
        &mut self,
        (label_style, label): (Style, &str),
        style: Style,
        text: &str,
        width: usize,
        max_lines: usize,
    ) {
        let room = width.saturating_sub(label.width()).max(8);
        let options = Options::new(room)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        let text = escape::terminal(text);
        let lines = textwrap::wrap(&text, options);
        for (index, line) in lines.iter().take(max_lines).enumerate() {
            let is_cut = index + 1 == max_lines && lines.len() > max_lines;
            let line = clip(&format!("{line}{}", if is_cut { " …" } else { "" }), room);
            let margin = if index == 0 { self.paint(label_style, label) } else { " ".repeat(label.width()) };
            self.line(&format!("{margin}{}", self.paint(style, &line)));
        }
    }

    /// An address is never broken, since that would spoil it for copying. A terminal can shorten it and still link.
    pub fn link(&mut self, label: &str, address: &str) {
        let Some(address) = escape::url(address) else { return };
        let room = self.screen.width.saturating_sub(label.width());
        if self.screen.colour {
            let shown = clip(&address, room);
            self.line(&format!("{}\x1b]8;;{address}\x1b\\{shown}\x1b]8;;\x1b\\", self.paint(DIM, label)));
        } else if address.len() <= room {
            self.line(&format!("{label}{address}"));
        } else {
            self.line(&format!("{}{address}", " ".repeat(self.screen.width.saturating_sub(address.len()).min(3))));
        }
    }

    /// For text that is to be pasted.
    pub fn unwrapped(&mut self, text: &str) {
        self.line(&escape::terminal(text));
    }
}
