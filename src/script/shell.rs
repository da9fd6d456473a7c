//! Splits a shell's text into words and operators. It runs nothing, and says what it cannot know.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug, PartialEq)]
pub enum Token {
    Word(Vec<Part>),
    /// What ends a command: a line break, `;`, `&&`, `||`, `|` or `&`.
    End,
    Open,
    Close,
}

#[derive(Debug, PartialEq)]
pub enum Part {
    Text {
        text: char,
        is_quoted: bool,
    },
    Variable {
        name: String,
        is_quoted: bool,
    },
    /// The output of a command.
    Output,
}

type Reader<'a> = Peekable<Chars<'a>>;

/// Comments, redirections and here-documents are left out.
pub fn tokens(script: &str) -> Vec<Token> {
    let (mut reader, mut tokens, mut document_end) = (script.chars().peekable(), Vec::new(), None::<String>);
    while let Some(&next) = reader.peek() {
        match next {
            '#' => skip_while(&mut reader, |it| it != '\n'),
            '<' | '>' => {
                let arrows = take_while(&mut reader, |it| "<>&-".contains(it));
                skip_while(&mut reader, |it| it == ' ');
                let target = word(&mut reader);
                if matches!(&*arrows, "<<" | "<<-") {
                    document_end = Some(target.iter().filter_map(Part::text).collect());
                }
            }
            '\n' | ';' | '&' | '|' | '(' | ')' => {
                reader.next();
                tokens.push(match next {
                    '(' => Token::Open,
                    ')' => Token::Close,
                    _ => Token::End,
                });
                if let Some(end) = document_end.take_if(|_| next == '\n') {
                    while reader.peek().is_some() && take_while(&mut reader, |it| it != '\n').trim() != end {
                        reader.next();
                    }
                }
            }
            _ if next.is_whitespace() => drop(reader.next()),
            _ => {
                let parts = word(&mut reader);
                let is_stream =
                    matches!(parts[..], [Part::Text { text: '1' | '2', .. }]) && reader.peek() == Some(&'>');
                tokens.extend((!parts.is_empty() && !is_stream).then_some(Token::Word(parts)));
            }
        }
    }
    tokens
}

impl Part {
    fn text(&self) -> Option<char> {
        if let Self::Text { text, .. } = self { Some(*text) } else { None }
    }
}

fn word(reader: &mut Reader) -> Vec<Part> {
    let (mut parts, mut quote) = (Vec::new(), None);
    let ends_word = |it: char| it.is_whitespace() || ";&|()<>".contains(it);
    while let Some(next) = reader.next_if(|&it| quote.is_some() || !ends_word(it)) {
        let is_quoted = quote.is_some();
        match next {
            _ if quote == Some(next) => {
                quote = None;
                // An empty word is still a flag's value.
                if parts.is_empty() {
                    parts.push(Part::Variable { name: String::new(), is_quoted });
                }
            }
            _ if quote == Some('\'') => parts.push(Part::Text { text: next, is_quoted }),
            '\'' | '"' if !is_quoted => quote = Some(next),
            '\\' => {
                parts.extend(reader.next().filter(|&it| it != '\n').map(|text| Part::Text { text, is_quoted: true }))
            }
            '`' => {
                skip_while(reader, |it| it != '`');
                reader.next();
                parts.push(Part::Output);
            }
            '$' => parts.push(after_dollar(reader, is_quoted)),
            text => parts.push(Part::Text { text, is_quoted }),
        }
    }
    parts
}

fn after_dollar(reader: &mut Reader, is_quoted: bool) -> Part {
    let mut enclosed = |open: char, close: char| {
        reader.next_if_eq(&open)?;
        let mut depth = 1;
        let is_inside = |it: &char| {
            depth += i32::from(*it == open) - i32::from(*it == close);
            depth > 0
        };
        Some(reader.take_while(is_inside).collect::<String>())
    };
    if enclosed('(', ')').is_some() {
        return Part::Output;
    }
    let name = enclosed('{', '}').or_else(|| reader.next_if(|it| "@*?#$!".contains(*it)).map(String::from));
    match name.unwrap_or_else(|| take_while(reader, |it| it.is_ascii_alphanumeric() || it == '_')) {
        name if name.is_empty() => Part::Text { text: '$', is_quoted: true },
        name => Part::Variable { name, is_quoted },
    }
}

fn take_while(reader: &mut Reader, takes: impl Fn(char) -> bool) -> String {
    std::iter::from_fn(|| reader.next_if(|&it| takes(it))).collect()
}

fn skip_while(reader: &mut Reader, skips: impl Fn(char) -> bool) {
    while reader.next_if(|&it| skips(it)).is_some() {}
}
