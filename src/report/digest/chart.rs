//! Charts in SVG: failures by day, and a job's times. Widths are percentages, so that the text never scales.

use jiff::tz::Offset;

use super::period;
use crate::model::{Category, Day, Outage, Slowing, TimedRun, Trends};
use crate::report::escape::html;
use crate::report::time::duration;

const HEIGHT: f64 = 160.0;
const TIMES_HEIGHT: f64 = 120.0;
const OUTAGE_MARK: char = '▼';
const GRID_LINES: usize = 4;
/// The share of a day's width that its bar takes, and of the chart's at most.
const BAR_SHARE: f64 = 0.76;
const WIDEST_BAR: f64 = 8.0;

pub fn render(trends: &Trends) -> String {
    let categories = period::categories(trends);
    let Some(highest) = trends.days.iter().map(|day| day.failures.values().sum()).max().filter(|&it| it > 0) else {
        return String::new();
    };
    let step = step(highest);
    let top = highest.div_ceil(step) * step;
    let y = |count: usize| HEIGHT * (1.0 - count as f64 / top as f64);
    let mut svg = grid(top, step, y);
    let slot = 100.0 / trends.days.len() as f64;
    for (place, day) in trends.days.iter().enumerate() {
        svg += &bar(day, &categories, (place as f64 + 0.5) * slot, (slot * BAR_SHARE).min(WIDEST_BAR), y);
    }
    svg += &dates(&trends.days);
    svg.extend(trends.outages.iter().filter_map(|outage| mark(outage, &trends.days)));
    let outage_key = trends.outages.first().map(|_| format!("<li><b>{OUTAGE_MARK}</b>outage</li>"));
    let key = |(category, total): &(Category, usize)| {
        format!(r#"<li><i class="{category}"></i>{category} <b>{total}</b></li>"#)
    };
    format!(
        r#"<figure><figcaption>Failed jobs by day</figcaption><div class="plot"><svg role="img" aria-label="Failed jobs by category by day" width="100%" height="{}">{svg}</svg></div><ul class="key">{}</ul></figure>"#,
        HEIGHT + 24.0,
        categories.iter().map(key).chain(outage_key).collect::<String>()
    )
}

/// A dot for each run at its number of minutes, and the limit if it is near enough to matter.
pub fn times(job: &Slowing) -> String {
    let (Some(first), Some(last)) = (job.runs.first(), job.runs.last()) else { return String::new() };
    let longest = job.runs.iter().map(|run| run.seconds).max().unwrap_or(0);
    let limit = job.limit_seconds.filter(|&limit| limit <= 2 * longest);
    let highest = longest.max(limit.unwrap_or(0)).div_ceil(60).max(1) as usize;
    let step = step(highest);
    let top = highest.div_ceil(step) * step;
    let y = |seconds: u64| TIMES_HEIGHT * (1.0 - seconds as f64 / (60 * top) as f64);
    let span = last.time.duration_since(first.time).as_secs_f64().max(1.0);
    let x = |run: &TimedRun| 1.0 + 98.0 * run.time.duration_since(first.time).as_secs_f64() / span;
    let mut svg = grid(top, step, |minutes| y(60 * minutes as u64));
    svg.extend(limit.map(|limit| {
        let (y, limit) = (y(limit), duration(limit));
        format!(r#"<g class="limit"><line x2="100%" y1="{y:.1}" y2="{y:.1}"/><text x="4" y="{y:.1}" dy="-5">limit: {limit}</text></g>"#)
    }));
    for run in &job.runs {
        let (class, ending) = if run.timed_out { ("timed-out", ", timed out") } else { ("in-time", "") };
        let title = format!("{}: {}{ending}", run.time.strftime("%Y-%m-%d %H:%M"), duration(run.seconds));
        let (x, y) = (x(run), y(run.seconds));
        svg += &format!(r#"<circle class="{class}" cx="{x:.2}%" cy="{y:.1}" r="3.5"><title>{title}</title></circle>"#);
    }
    for (run, anchor) in [(first, "start"), (last, "end")] {
        let (x, y, day) = (x(run), TIMES_HEIGHT + 18.0, run.time.strftime("%b %-d"));
        svg += &format!(r#"<text x="{x:.2}%" y="{y}" text-anchor="{anchor}">{day}</text>"#);
    }
    let time_outs =
        job.runs.iter().any(|run| run.timed_out).then_some(r#"<li><i class="timed-out"></i>timed out</li>"#);
    format!(
        r#"<div class="plot"><svg role="img" aria-label="Minutes by run" width="100%" height="{}">{svg}</svg></div><ul class="key"><li><i class="in-time"></i>minutes of a run that passed</li>{}</ul>"#,
        TIMES_HEIGHT + 24.0,
        time_outs.unwrap_or_default()
    )
}

fn grid(top: usize, step: usize, y: impl Fn(usize) -> f64) -> String {
    let line = |count| {
        let y = y(count);
        format!(
            r#"<line x2="100%" y1="{y:.1}" y2="{y:.1}"/><text x="-6" y="{y:.1}" dy="4" text-anchor="end">{count}</text>"#
        )
    };
    (0..=top).step_by(step).map(line).collect()
}

/// The least of 1, 2, 5, 10, 20… that reaches `highest` within the grid's lines.
fn step(highest: usize) -> usize {
    let mut steps = (0..usize::MAX.ilog10()).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    steps.find(|step| highest.div_ceil(*step) <= GRID_LINES).unwrap_or(highest)
}

fn bar(day: &Day, categories: &[(Category, usize)], middle: f64, width: f64, y: impl Fn(usize) -> f64) -> String {
    let (mut svg, mut below) = (String::new(), 0);
    for (category, count) in categories.iter().filter_map(|(it, _)| day.failures.get_key_value(it)) {
        let (x, top) = (middle - width / 2.0, y(below + count));
        svg += &format!(
            r#"<rect class="{category}" x="{x:.2}%" y="{top:.1}" width="{width:.2}%" height="{:.1}"><title>{}: {count} {category}</title></rect>"#,
            y(below) - top,
            day.date
        );
        below += count;
    }
    svg
}

/// Points from above at the day on which an outage began.
fn mark(outage: &Outage, days: &[Day]) -> Option<String> {
    let date = Offset::UTC.to_datetime(outage.start).date();
    let x = 100.0 * (days.iter().position(|day| day.date == date)? as f64 + 0.5) / days.len() as f64;
    let title = html(&format!("Outage of {}, {}", outage.name, period::span(outage)));
    Some(format!(
        r#"<text class="outage" x="{x:.2}%" y="-3" text-anchor="middle">{OUTAGE_MARK}<title>{title}</title></text>"#
    ))
}

/// At most five, evenly spaced, which fit a phone.
fn dates(days: &[Day]) -> String {
    let stride = days.len().div_ceil(5);
    let label = |(place, day): (usize, &Day)| {
        let (x, y) = (100.0 * (place as f64 + 0.5) / days.len() as f64, HEIGHT + 18.0);
        format!(r#"<text x="{x:.2}%" y="{y}" text-anchor="middle">{}</text>"#, day.date.strftime("%b %-d"))
    };
    days.iter().enumerate().step_by(stride).map(label).collect()
}
