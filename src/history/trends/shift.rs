//! Tells a lasting change in a job's time, or in its number of tests, from noise. Each series is oldest first.

/// The middle of this many runs is a job's time, at either end.
pub const ENDS: usize = 5;
/// This many runs at each end are compared.
pub const COMPARED: usize = 10;
/// A job is slower if it takes this much longer, both as a share and in seconds.
const GROWTH: f64 = 1.3;
const LEAST_GROWTH_SECONDS: u64 = 60;
/// Of all pairs of an early run and a late one, the late one may be no slower in one of this many.
const PAIRS_AN_EXCEPTION: usize = 25;
/// A step up needs this many runs on each side. One in so many before it may be slow, and one in so many since fast.
const RUNS_BEFORE_STEP: usize = 10;
const RUNS_SINCE_STEP: usize = 4;
const RUNS_A_SLOW_ONE: usize = 12;
const RUNS_A_FAST_ONE: usize = 8;
/// A job nears its limit when it usually takes this share of it.
const NEAR: f64 = 0.8;
const FEWEST_RUNS_NEAR: usize = 3;
/// Far fewer tests are at most this share of the fewest before, and this many fewer.
const FAR_FEWER: f64 = 0.7;
const LEAST_DROP: u64 = 3;
/// A count is steady if, over this many runs, the lowest is this share of the highest.
pub const STEADY_RUNS: usize = 4;
const STEADY: f64 = 0.75;

pub fn middle(values: &[u64]) -> u64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    sorted.get(sorted.len() / 2).copied().unwrap_or(0)
}

fn last(values: &[u64], count: usize) -> &[u64] {
    &values[values.len().saturating_sub(count)..]
}

/// A job's usual time at the start, and at the end.
pub fn before_and_now(seconds: &[u64]) -> (u64, u64) {
    (middle(&seconds[..seconds.len().min(ENDS)]), middle(last(seconds, ENDS)))
}

/// It needs only the runs at the ends, so it tells whether more are worth reading.
pub fn may_be_slower(seconds: &[u64]) -> bool {
    let (before, now) = before_and_now(seconds);
    seconds.len() >= 2 * ENDS && has_grown(before, now)
}

fn has_grown(before: u64, now: u64) -> bool {
    now as f64 >= GROWTH * before as f64 && now >= before + LEAST_GROWTH_SECONDS
}

/// Whether nearly every late run is slower than nearly every early one, or each of the very last is than all of those.
pub fn is_slower(seconds: &[u64]) -> bool {
    let early = &seconds[..(seconds.len() / 2).min(COMPARED)];
    let exceptions =
        |late: &[u64]| late.iter().map(|now| early.iter().filter(|then| *then >= now).count()).sum::<usize>();
    let is_apart = |late: &[u64], allowed| exceptions(late) <= allowed && has_grown(middle(early), middle(late));
    let allowed = (early.len() * early.len()).saturating_sub(ENDS * ENDS) / PAIRS_AN_EXCEPTION;
    may_be_slower(seconds)
        && (is_apart(last(seconds, early.len()), allowed)
            || is_apart(last(seconds, ENDS), 0)
            || has_stepped_up(seconds))
}

/// Whether a steady job has been slow in its last few runs, but for an odd run on either side.
fn has_stepped_up(seconds: &[u64]) -> bool {
    (RUNS_SINCE_STEP..=COMPARED.min(seconds.len().saturating_sub(RUNS_BEFORE_STEP))).any(|runs| {
        let (before, since) = seconds.split_at(seconds.len() - runs);
        let usual = middle(before);
        let slow = |runs: &[u64]| runs.iter().filter(|&&it| has_grown(usual, it)).count();
        slow(before) <= before.len() / RUNS_A_SLOW_ONE && runs - slow(since) <= runs / RUNS_A_FAST_ONE
    })
}

pub fn is_near_limit(seconds: &[u64], limit: u64) -> bool {
    seconds.len() >= FEWEST_RUNS_NEAR && middle(last(seconds, ENDS)) as f64 >= NEAR * limit as f64
}

pub fn is_far_fewer(now: u64, before: u64) -> bool {
    now as f64 <= FAR_FEWER * before as f64 && now + LEAST_DROP <= before
}

/// Where a count that had been steady fell for good. One that comes and goes, as with path filters, never did.
pub fn fall(counts: &[u64]) -> Option<usize> {
    (STEADY_RUNS..counts.len()).find(|&at| {
        let (before, since) = counts.split_at(at);
        let (least, most) = (*before.iter().min().unwrap_or(&0), *before.iter().max().unwrap_or(&0));
        least as f64 >= STEADY * most as f64 && since.iter().all(|&now| is_far_fewer(now, least))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::Rng;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;

    const HISTORIES: usize = 2000;

    /// Gives a run's value from how far along the history it is, from 0 to 1, and a source of numbers in that range.
    type Model = fn(f64, &mut dyn FnMut() -> f64) -> f64;

    /// In how many seeded histories something holds.
    fn count(runs: usize, model: Model, holds: fn(&[u64]) -> bool) -> usize {
        let mut seeded = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut chance = || f64::from(seeded.next_u32()) / f64::from(u32::MAX);
        let mut history =
            || -> Vec<u64> { (0..runs).map(|run| model(run as f64 / (runs - 1) as f64, &mut chance) as u64).collect() };
        (0..HISTORIES).filter(|_| holds(&history())).count()
    }

    /// A factor around 1 whose logarithm has this standard deviation.
    fn noise(spread: f64, chance: &mut dyn FnMut() -> f64) -> f64 {
        (spread * 2.0 * (chance() + chance() + chance() - 1.5)).exp()
    }

    fn falls(counts: &[u64]) -> bool {
        fall(counts).is_some()
    }

    #[test]
    fn a_steady_but_noisy_job_is_seldom_called_slower() {
        let models: [(&str, Model); 4] = [
            ("10% noise", |_, chance| 600.0 * noise(0.1, chance)),
            ("40% noise", |_, chance| 600.0 * noise(0.4, chance)),
            ("a cache that misses", |_, chance| if chance() < 0.4 { 1500.0 } else { 500.0 } * noise(0.1, chance)),
            ("rare spikes", |_, chance| if chance() < 0.1 { 3000.0 } else { 600.0 } * noise(0.2, chance)),
        ];
        for ((name, model), runs) in models.into_iter().flat_map(|model| [10, 14, 20, 40].map(|runs| (model, runs))) {
            let called = count(runs, model, is_slower);
            println!("{name}, {runs} runs: {called} slower");
            assert!(called <= HISTORIES / 200, "{name}, {runs} runs: {called}");
        }
    }

    #[test]
    fn a_job_that_really_slows_is_found() {
        let found = [
            count(40, |along, chance| 600.0 * (1.0 + 0.8 * along) * noise(0.1, chance), is_slower),
            count(40, |along, chance| if along > 0.5 { 1200.0 } else { 600.0 } * noise(0.15, chance), is_slower),
            count(40, |along, chance| if along > 0.88 { 1200.0 } else { 600.0 } * noise(0.1, chance), is_slower),
        ];
        println!("found slower: {found:?}");
        assert!(found.iter().all(|&found| found >= HISTORIES * 95 / 100), "{found:?}");
        assert_eq!(count(40, |along, _| 1200.0 - 600.0 * along, is_slower), 0);
        assert_eq!(count(40, |along, _| 20.0 + 40.0 * along, is_slower), 0, "under a minute is not worth a warning");
    }

    #[test]
    fn a_step_up_is_found_after_four_runs_and_despite_odd_ones() {
        let after = |runs: usize, late: &[u64]| is_slower(&[&vec![200; runs][..], late].concat());
        assert!(after(16, &[700; 4]));
        assert!(after(1, &[&[800][..], &[200; 10], &[410, 400, 420, 190, 400, 405, 400, 415]].concat()));
        assert!(!after(17, &[700; 3]));
        assert!(!after(15, &[700, 700, 700, 200, 200]));
    }

    #[test]
    fn a_count_of_tests_that_only_varies_seldom_falls() {
        let models: [(&str, Model); 4] = [
            ("5% noise", |_, chance| 400.0 * noise(0.05, chance)),
            ("only the affected tests", |_, chance| 400.0 * chance()),
            ("a path filter", |_, chance| if chance() < 0.3 { 90.0 } else { 400.0 }),
            ("a slow decline", |along, chance| 400.0 * (1.0 - 0.2 * along) * noise(0.02, chance)),
        ];
        for (name, model) in models {
            let called = count(20, model, falls);
            println!("{name}: {called} fell");
            assert!(called <= HISTORIES / 200, "{name}: {called}");
        }
    }

    #[test]
    fn a_real_fall_is_found_even_in_the_last_run() {
        let found = [
            count(20, |along, chance| if along > 0.5 { 200.0 } else { 400.0 } * noise(0.03, chance), falls),
            count(20, |along, chance| if along == 1.0 { 0.0 } else { 400.0 } * noise(0.03, chance), falls),
        ];
        println!("found fewer: {found:?}");
        assert_eq!(found, [HISTORIES; 2]);
    }
}
