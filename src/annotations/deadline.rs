//! Finds the date by which a warning must be dealt with.

use std::sync::LazyLock;

use jiff::civil::Date;

use super::catalogue::{Captured, Spec};
use crate::patterns::{Found, Lazy};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static DATE: LazyLock<Lazy> = LazyLock::new(|| {
    let month = "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?\
        |Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?";
    let day = r"\d\d?)(?:st|nd|rd|th)?";
    // The space before a date keeps out those in links.
    let forms = format!(
        r"(?:^|[\s(])(?:(?<iso>20\d\d-\d\d-\d\d)|(?:(?<day_first>{day} (?:of )?)?(?<month>{month})\.?(?: (?<day>{day}\b)?(?:,? (?<year>20\d\d))?)(?:$|[^\w-])"
    );
    forms.into()
});
static ANNOUNCEMENT: LazyLock<Lazy> = LazyLock::new(|| {
    let ends = "(?:will|going to|scheduled (?:to|for)) (?:be )?(?:remov|retir|deprecat|disabl|discontinu|sunset|shut|drop\
        |stop|end|expir|fail|no longer|reach|restrict|block)|(?:expires|ends|end[ -]of[ -](?:life|support)(?: is)?) (?:on|in) ";
    format!("(?i){ends}").into()
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deadline {
    pub date: Date,
    /// Only a month was named, and `date` is its last day.
    pub is_month: bool,
    /// It is the message's own date, not the catalogue's.
    is_stated: bool,
}

/// `written` is the day of the run, which gives a year to a date that has none.
pub fn of_known(spec: &Spec, captured: &Captured, written: Date) -> Vec<Deadline> {
    let mut dates = stated(captured.get("deadline").unwrap_or_default(), written);
    let known = captured.0.values().find_map(|text| spec.deadlines.get(text)).or(spec.deadline.as_ref());
    dates.extend(known.map(|day| Deadline { date: day.0, is_month: false, is_stated: false }));
    dates
}

/// In a message that the catalogue does not know, a date counts only after words that announce an end, or where it
/// opens their sentence.
pub fn of_unknown(message: &str, written: Date) -> Vec<Deadline> {
    let Some(announcement) = ANNOUNCEMENT.first(message) else { return Vec::new() };
    let (before, rest) = message.split_at(announcement.range().start);
    let sentence = before.rsplit('\n').next().and_then(|line| line.rsplit(". ").next()).unwrap_or(before);
    let is_dated =
        ["On ", "From ", "Starting ", "Beginning ", "After ", "As of "].iter().any(|it| sentence.starts_with(it));
    let opening = if is_dated { sentence } else { "" };
    [opening, rest.split('\n').next().unwrap_or(rest)].iter().flat_map(|text| stated(text, written)).collect()
}

/// The next date to come, or else the first that passed. GitHub moves its dates, so stated ones outrank known ones.
pub fn most_pressing(deadlines: impl Iterator<Item = Deadline>, today: Date) -> Option<Deadline> {
    deadlines.min_by_key(|deadline| (!deadline.is_stated, deadline.date < today, deadline.date))
}

fn stated(text: &str, written: Date) -> Vec<Deadline> {
    DATE.each(text).filter_map(|found| parse(&found, written)).collect()
}

fn parse(found: &Found, written: Date) -> Option<Deadline> {
    let exact = |date| Deadline { date, is_month: false, is_stated: true };
    if let Some(iso) = found.field("iso") {
        return iso.parse().ok().map(exact);
    }
    let name = found.field("month")?.to_lowercase();
    let month = (1..).zip(MONTHS).find(|(_, start)| name.starts_with(start))?.0;
    let day = found.field("day").or(found.field("day_first")).and_then(|day| day.parse().ok());
    match (found.field("year").and_then(|year| year.parse().ok()), day) {
        (Some(year), Some(day)) => Date::new(year, month, day).ok().map(exact),
        (Some(year), None) => {
            Some(Deadline { is_month: true, ..exact(Date::new(year, month, 1).ok()?.last_of_month()) })
        }
        (None, Some(day)) => {
            let candidates = (-1..=1).filter_map(|offset| Date::new(written.year() + offset, month, day).ok());
            candidates.min_by_key(|date| date.duration_since(written).abs()).map(exact)
        }
        (None, None) => None,
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn dates(text: &str) -> Vec<String> {
        stated(text, date(2026, 12, 20)).iter().map(|deadline| deadline.date.to_string()).collect()
    }

    #[test]
    fn dates_are_read_as_people_write_them() {
        assert_eq!(dates("starting June 2nd, 2026. Gone on 16 September 2026."), ["2026-06-02", "2026-09-16"]);
        assert_eq!(dates("by 2027-03-01, or in February 2028"), ["2027-03-01", "2028-02-29"]);
        assert_eq!(dates("January 4, 14:00 UTC - December 5, 00:00 UTC"), ["2027-01-04", "2026-12-05"]);
        assert_eq!(dates("May fail. See https://example.com/2025-09-19-notes/ or February 30, 2027"), [""; 0]);
    }

    #[test]
    fn an_unknown_message_has_a_deadline_only_if_it_announces_an_end() {
        let today = date(2026, 12, 20);
        assert_eq!(of_unknown("API v1 will be removed on March 3, 2027.", today)[0].date, date(2027, 3, 3));
        assert_eq!(of_unknown("The index was built on March 3, 2026.", today), []);
        assert_eq!(of_unknown("Note. On May 4, 2027, we will block API v1.", today)[0].date, date(2027, 5, 4));
        assert_eq!(of_unknown("On May 4, 2026, we moved. API v1 will be removed.", today), []);
    }

    #[test]
    fn the_next_date_to_come_is_the_deadline() {
        let both = stated("June 2nd, 2026 and September 16th, 2026", date(2026, 1, 1));
        let on = |today| most_pressing(both.iter().copied(), today).unwrap().date;
        assert_eq!(on(date(2026, 5, 1)), date(2026, 6, 2));
        assert_eq!(on(date(2026, 7, 1)), date(2026, 9, 16));
    }
}
