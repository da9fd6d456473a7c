//! Chooses the pieces of a brief that fit, the most needed first, and puts them in reading order.

use std::collections::HashSet;

use crate::report::facts::JUMP;

pub struct Piece {
    /// The failed step, or the kind of note, that it belongs to.
    pub section: usize,
    pub place: Place,
    pub need: Need,
    /// Among pieces of one need, each section's first come before any section's second.
    pub turn: usize,
    /// How many problems it lists.
    pub problems: usize,
    pub text: String,
}

/// Where a piece stands in its section.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Heading,
    /// What else is known of the first problem.
    Detail(usize),
    Problem(usize),
    Command,
    LogLine(u64),
    More,
}

/// Why a piece is wanted, the most needed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// A failed step with its first problem, and that one's line of the log.
    Step,
    /// What could not be read.
    Gap,
    /// The command and the tool's closing summary.
    Summary,
    Problem,
    /// The log lines of a step's first problem, and its most telling other ones.
    Excerpt,
    /// A problem of a step that has very many.
    OtherProblem,
    /// The log lines of the other problems, and those near the first.
    Context,
}

/// A gap of this many lines may hold only blank ones, which are never kept.
const MOST_BLANK: u64 = 1;
/// The sizes to which a step's lines are cut, in turn, until it fits. Only the first step is worth the smaller ones.
const LINE_SIZES: [usize; 8] = [480, 320, 240, 160, 120, 80, 40, 20];
const LEAST_LATER_LINE: usize = 120;

/// The text of the pieces that fit in `room` bytes, and those that were needed but did not fit.
/// Context is only added while the text is within `context_room`.
pub fn choose(mut pieces: Vec<Piece>, room: usize, context_room: usize) -> (String, Vec<Piece>) {
    let order = |piece: &Piece| (piece.need, piece.turn, piece.section);
    pieces.sort_by_key(order);
    let mut seen = HashSet::new();
    pieces.retain(|piece| seen.insert((piece.section, piece.place)));
    let (mut chosen, mut rest) = steps(pieces, room);
    rest.sort_by_key(order);
    let lacks_step = rest.first().is_some_and(|piece| piece.need == Need::Step);
    let mut taken: HashSet<_> = chosen.iter().map(|piece| (piece.section, piece.place)).collect();
    let (mut left_out, mut used) = (Vec::new(), size(&chosen));
    for piece in rest {
        let has = |place| taken.contains(&(piece.section, place));
        let may_jump = match piece.place {
            Place::LogLine(line) => !has(Place::LogLine(line + 1)) && !has(Place::LogLine(line.saturating_sub(1))),
            _ => false,
        };
        let size = piece.text.len() + if may_jump { JUMP.len() + 1 } else { 0 };
        let limit = if piece.need == Need::Context { context_room } else { room };
        // No lesser problem takes the place of a step's first.
        let is_barred = piece.need == Need::Step || lacks_step && piece.problems > 0;
        if !is_barred && used + size <= limit && (piece.place == Place::Heading || has(Place::Heading)) {
            used += size;
            taken.insert((piece.section, piece.place));
            chosen.push(piece);
        } else if piece.need != Need::Context {
            left_out.push(piece);
        }
    }
    chosen.sort_by_key(|piece| (piece.section, piece.place));
    let (mut text, mut previous) = (String::new(), Place::Heading);
    for piece in chosen {
        if matches!((previous, piece.place), (Place::LogLine(from), Place::LogLine(to)) if to > from + 1 + MOST_BLANK) {
            text.extend([JUMP, "\n"]);
        }
        text += &piece.text;
        previous = piece.place;
    }
    (text, left_out)
}

/// Takes the steps in order until one does not fit, and gives the other pieces back.
fn steps(pieces: Vec<Piece>, room: usize) -> (Vec<Piece>, Vec<Piece>) {
    let (mut waiting, mut rest): (Vec<_>, Vec<_>) = pieces.into_iter().partition(|piece| piece.need == Need::Step);
    let mut chosen = Vec::new();
    while let Some(section) = waiting.first().map(|piece| piece.section) {
        let count = waiting.iter().take_while(|piece| piece.section == section).count();
        let (mut step, left): (Vec<_>, _) = (waiting.drain(..count).collect(), room - size(&chosen));
        if size(&step) > left {
            let details = step.extract_if(.., |piece| matches!(piece.place, Place::Detail(_)));
            rest.extend(details.map(|piece| Piece { need: Need::Summary, ..piece }));
            let sizes = LINE_SIZES.into_iter().filter(|&bytes| chosen.is_empty() || bytes >= LEAST_LATER_LINE);
            for bytes in sizes {
                if size(&step) > left {
                    step.iter_mut().for_each(|piece| piece.text = shortened(&piece.text, bytes));
                }
            }
        }
        if size(&step) > left {
            rest.append(&mut step);
            break;
        }
        chosen.append(&mut step);
    }
    rest.append(&mut waiting);
    (chosen, rest)
}

/// With a mark of skipped lines for each line of the log.
fn size(pieces: &[Piece]) -> usize {
    let jump = |piece: &Piece| if matches!(piece.place, Place::LogLine(_)) { JUMP.len() + 1 } else { 0 };
    pieces.iter().map(|piece| piece.text.len() + jump(piece)).sum()
}

/// Cuts what each line quotes to about so many bytes.
pub fn shortened(text: &str, bytes: usize) -> String {
    let shorten = |line: &str| match line.split_once('|') {
        Some((label, quoted)) if quoted.len() > bytes => {
            format!("{label}|{}…\n", &quoted[..quoted.floor_char_boundary(bytes)])
        }
        _ => format!("{line}\n"),
    };
    text.lines().map(shorten).collect()
}
