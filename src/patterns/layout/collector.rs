//! Keeps the lines of each entry of each layout as one step's output streams by, within bounds.

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};

use super::spec::Entry;
use super::{CueId, Layouts};
use crate::log::{Block, Line, Mark, Recent, Tail, Unkept};
use crate::patterns::regex::Lazy;

/// How many blocks of one entry are kept. The rest are counted.
const MOST_BLOCKS: usize = 500;
/// A longer block loses its middle.
const FIRST_LINES: usize = 90;
const LAST_LINES: usize = 60;
/// Once a step's blocks hold this much text, later ones keep only a few lines at each end.
const BYTES: usize = 2 << 20;
const FEW_LINES: usize = 4;
/// Past this, blocks are only counted.
const MOST_BYTES: usize = 8 << 20;
/// How many programs may relay a line, one inside the other.
const DEEPEST: u8 = 3;
/// A block ends once other programs have printed this many lines in a row.
const MOST_SKIPPED: u32 = 200;

/// How many of the newest lines that tell of a package are kept.
const MOST_BANNERS: usize = 1000;
/// How many sections may be open at once, since one that never ends would slow every later line.
const MOST_SECTIONS: usize = 64;

/// The name of one of the tasks whose lines are interleaved.
type Task = Option<Vec<u8>>;

/// A layout and one of its entries, by their places.
type EntryId = (usize, usize);

pub struct Collector<'a> {
    layouts: &'a Layouts,
    /// The entries whose `after` has been seen, and not yet their `until`.
    sections: Vec<(EntryId, Task)>,
    /// At most one for each layout and task.
    open: Vec<Open>,
    blocks: Vec<Block>,
    banners: VecDeque<(EntryId, Block)>,
    seen: BTreeMap<EntryId, usize>,
    /// For each entry, how many blocks were past the bounds.
    dropped: BTreeMap<EntryId, u64>,
    bytes: usize,
}

struct Open {
    id: EntryId,
    block: Block,
    last_lines: VecDeque<Line>,
    /// How many more lines it may take.
    room: u64,
    last_number: u64,
    relay: Option<Relay>,
    task: Task,
    /// How many lines of other programs have come since its own last one.
    skipped: u32,
    has_stack: bool,
}

/// The kind of a line's prefix and whom it names, which tell apart the programs whose output is interleaved.
type Relay = (usize, u64);

impl<'a> Collector<'a> {
    pub fn new(layouts: &'a Layouts) -> Self {
        let (sections, open, blocks, banners, seen, dropped) = Default::default();
        Self { layouts, sections, open, blocks, banners, seen, dropped, bytes: 0 }
    }

    /// Reads the newest line of `tail`, which holds the words of `cues`.
    #[inline]
    pub fn read(&mut self, tail: &Tail, cues: &[CueId]) {
        if !(cues.is_empty() && self.is_idle())
            && let Some(line) = tail.newest_first().next()
        {
            self.read_line(line, tail, cues);
        }
    }

    /// Only a line with a cue can matter.
    pub fn is_idle(&self) -> bool {
        self.open.is_empty() && self.sections.is_empty()
    }

    #[inline(never)]
    fn read_line(&mut self, line: Recent, tail: &Tail, cues: &[CueId]) {
        let layouts = self.layouts;
        if line.position.mark == Mark::Trailer {
            return self.close(|_| true);
        }
        let mut forms = Vec::with_capacity(usize::from(DEEPEST) + 1);
        forms.push(line.text);
        while forms.len() <= DEEPEST.into()
            && let Some(relayed) = layouts.prefixes.relayed(forms[forms.len() - 1])
        {
            forms.push(relayed.rest);
        }
        let depth_of = |regex: &Lazy| (0..).zip(&forms).find(|(_, text)| regex.is_match(text)).map(|it| it.0);

        let task = OnceCell::new();
        let task = || *task.get_or_init(|| layouts.prefixes.named(line.text, "task"));
        let is_own = |theirs: &Task| theirs.as_deref().is_none_or(|theirs| task().is_none_or(|ours| ours == theirs));

        self.sections.retain(|(id, of)| !is_own(of) || layouts.entry(*id).until.as_ref().and_then(depth_of).is_none());
        let mut candidates = Vec::with_capacity(self.sections.len() + cues.len());
        candidates.extend(self.sections.iter().filter(|(_, of)| is_own(of)).map(|(id, _)| *id));
        for &cue_id in cues {
            let (cue, layout) = (layouts.cue(cue_id), usize::from(cue_id.0));
            let id = (layout, cue.entry);
            if !cue.opens_section {
                candidates.push(id);
            } else if !self.sections.iter().any(|(open, of)| *open == id && is_own(of))
                && let Some(depth) = layouts.entry(id).after.as_ref().and_then(depth_of)
            {
                self.sections.drain(..self.sections.len().saturating_sub(MOST_SECTIONS - 1));
                self.sections.push((id, (depth > 0).then(task).flatten().map(Vec::from)));
            }
        }
        candidates.sort_unstable();
        candidates.dedup();
        let mut starts: Vec<(EntryId, u8)> =
            candidates.into_iter().filter_map(|id| Some((id, depth_of(&layouts.entry(id).start)?))).collect();
        // Of a layout's entries the first that fits is meant, but a line may give a count or a folder besides.
        starts.dedup_by_key(|&mut (id, _)| (id.0, (!layouts.entry(id).role.is_report()).then_some(id.1)));

        self.close(|open| {
            starts.iter().any(|&(id, _)| id.0 == open.id.0 && layouts.entry(id).role.is_report()) && is_own(&open.task)
        });
        self.extend(line, &forms);
        for (id, depth) in starts {
            self.begin(id, depth, line, tail);
        }
    }

    /// Gives the line to each open block, or ends the block.
    fn extend(&mut self, line: Recent, forms: &[&[u8]]) {
        let layouts = self.layouts;
        let is_short_of_room = self.bytes > BYTES;
        let (first, last) = if is_short_of_room { (FEW_LINES, FEW_LINES) } else { (FIRST_LINES, LAST_LINES) };
        let relay = OnceCell::new();
        let takes = |open: &mut Open| {
            let follows_blank = line.position.number > open.last_number + 1;
            open.last_number = line.position.number;
            let relay = open.relay.and_then(|_| *relay.get_or_init(|| layouts.relay_of(line.text)));
            if open.relay.zip(relay).is_some_and(|(ours, theirs)| ours.0 == theirs.0 && ours.1 != theirs.1) {
                open.skipped += 1;
                return open.skipped < MOST_SKIPPED;
            }
            let text = forms[usize::from(open.block.depth).min(forms.len() - 1)];
            let Entry { end, frame, .. } = layouts.entry(open.id);
            let is_past_stack = open.has_stack && text.first().is_some_and(|first| !first.is_ascii_whitespace());
            if open.room == 0
                || is_past_stack
                || end.as_ref().is_some_and(|end| end.is_match(text) || follows_blank && end.is_match(""))
            {
                return false;
            }
            open.has_stack |= frame.as_ref().is_some_and(|frame| frame.is_match(text));
            (open.room, open.skipped) = (open.room - 1, 0);
            if text.trim_ascii().is_empty() {
                return true;
            } else if open.block.lines.len() < first {
                open.block.lines.push(line.to_line());
            } else {
                open.block.is_cut |= open.last_lines.len() >= last;
                open.last_lines.drain(..(open.last_lines.len() + 1).saturating_sub(last));
                open.last_lines.push_back(line.to_line());
            }
            true
        };
        let ended: Vec<Open> = self.open.extract_if(.., |open| !takes(open)).collect();
        ended.into_iter().for_each(|open| self.keep(open));
    }

    fn begin(&mut self, id: EntryId, depth: u8, line: Recent, tail: &Tail) {
        let (layouts, entry) = (self.layouts, self.layouts.entry(id));
        let seen = self.seen.entry(id).or_default();
        if !entry.role.tells_package() && (*seen >= MOST_BLOCKS || self.bytes > MOST_BYTES) {
            *self.dropped.entry(id).or_default() += 1;
            return;
        }
        let task = (depth > 0).then(|| layouts.prefixes.named(line.text, "task")).flatten();
        let earlier = || layouts.lines_before(tail, task);
        let heading = entry
            .heading
            .as_ref()
            .map(|heading| earlier().find(|line| heading.is_match(layouts.prefixes.unwrapped(line.text, depth))));
        if !entry.heading_optional && heading.is_some_and(|found| found.is_none()) {
            return;
        }
        *seen += 1;
        let (mut lines, is_cut) = self.lines_since(entry, depth, line, earlier());
        let start = lines.len();
        lines.push(line.to_line());
        let block = Block {
            layout: layouts.list[id.0].id.to_string(),
            entry: id.1,
            depth,
            heading: heading.flatten().map(Recent::to_line),
            lines,
            start,
            is_cut,
        };
        let relay = layouts.relay_of(line.text).filter(|_| depth > 0);
        let room = entry.most_lines();
        let open = Open {
            id,
            block,
            last_lines: VecDeque::new(),
            room,
            last_number: line.position.number,
            relay,
            task: task.map(Vec::from),
            skipped: 0,
            has_stack: false,
        };
        if room == 0 { self.keep(open) } else { self.open.push(open) }
    }

    /// The lines of a test that is known to have failed only once it has ended. Tests that run at once take turns, so
    /// each passage under the test's name is taken. Also says whether the middle was cut out.
    fn lines_since<'t>(
        &self,
        entry: &Entry,
        depth: u8,
        line: Recent,
        before: impl Iterator<Item = Recent<'t>>,
    ) -> (Vec<Line>, bool) {
        let Some(since) = &entry.since else { return (Vec::new(), false) };
        let prefixes = &self.layouts.prefixes;
        let test = entry.start.first(prefixes.unwrapped(line.text, depth)).and_then(|found| found.field("test"));
        let (mut lines, mut passage) = (Vec::new(), Vec::new());
        for earlier in before {
            let text = prefixes.unwrapped(earlier.text, depth);
            if let Some(named) = since.is_match(text).then(|| since.first(text)?.field("test")) {
                if named.is_none() || named == test {
                    lines.extend(passage.drain(..).chain([earlier]));
                }
                if named.is_none() {
                    break;
                }
                passage.clear();
            } else if entry.end.as_ref().is_some_and(|end| end.is_match(text)) {
                passage.clear();
            } else {
                passage.push(earlier);
            }
        }
        let most = if self.bytes > BYTES { 2 * FEW_LINES } else { FIRST_LINES + LAST_LINES };
        let is_cut = lines.len() > most;
        if is_cut {
            lines.drain(most / 2..lines.len() - most / 2);
        }
        (lines.into_iter().rev().map(Recent::to_line).collect(), is_cut)
    }

    fn close(&mut self, is_over: impl Fn(&Open) -> bool) {
        let ended: Vec<Open> = self.open.extract_if(.., |open| is_over(open)).collect();
        ended.into_iter().for_each(|open| self.keep(open));
    }

    fn keep(&mut self, Open { id, mut block, last_lines, .. }: Open) {
        if self.layouts.entry(id).role.tells_package() {
            if self.banners.len() == MOST_BANNERS
                && let Some((oldest, _)) = self.banners.pop_front()
            {
                *self.dropped.entry(oldest).or_default() += 1;
            }
            return self.banners.push_back((id, block));
        }
        block.lines.extend(last_lines);
        self.bytes += block.lines.iter().map(|line| line.text.len()).sum::<usize>();
        self.blocks.push(block);
    }

    /// The step's blocks in order, and how many more were past the bounds.
    pub fn finish(&mut self) -> (Vec<Block>, Vec<Unkept>) {
        self.close(|_| true);
        let Self { layouts, mut blocks, banners, dropped, .. } = std::mem::replace(self, Self::new(self.layouts));
        blocks.extend(banners.into_iter().map(|(_, block)| block));
        blocks.sort_by_key(Block::number);
        let unkept = |((layout, entry), count): (EntryId, u64)| Unkept {
            layout: layouts.list[layout].id.to_string(),
            entry,
            count,
        };
        (blocks, dropped.into_iter().map(unkept).collect())
    }
}

impl Layouts {
    fn entry(&self, (layout, entry): EntryId) -> &Entry {
        &self.list[layout].spec().entries[entry]
    }

    /// The lines before the newest, last first, without those of other tasks.
    fn lines_before<'t>(&self, tail: &'t Tail, task: Option<&[u8]>) -> impl Iterator<Item = Recent<'t>> {
        let is_own = move |line: &Recent| {
            task.is_none_or(|ours| self.prefixes.named(line.text, "task").is_none_or(|it| it == ours))
        };
        tail.newest_first().skip(1).filter(is_own)
    }

    fn relay_of(&self, line: &[u8]) -> Option<Relay> {
        self.prefixes.relayed(line).map(|relayed| (relayed.kind, self.prefixes.speaker(relayed)))
    }
}
