//! Input that cannot be read is named with the reason, never passes, and never loses the other results.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use crate::logs::{MISSING_MODULE, TRAILER, failed, gh, gzip, outline, passed, stamped, step, zip};
use crate::support::Sandbox;

#[track_caller]
fn assert_refused(sandbox: &Sandbox, input: &str, reason: &str) {
    let outcome = sandbox.run(&[input, "--format", "json"]);
    assert_eq!((outcome.code, outcome.json()["verdict"].as_str()), (2, Some("incomplete")), "{reason}");
    assert!(outcome.stderr.contains(input) && outcome.stderr.contains(reason), "{reason}: {}", outcome.stderr);
    assert_eq!(outcome.json()["gaps"][0]["source"], input);
}

#[test]
fn each_unreadable_input_is_named_with_its_reason() {
    let archive = zip(&[("0_a.txt", passed())]);
    let no_mark = passed().encode_utf16().flat_map(u16::to_le_bytes).collect();
    let sandbox = Sandbox::new();
    for (content, reason) in [
        (Vec::new(), "empty"),
        ("\u{feff} \r\n\n".into(), "empty"),
        (gzip(""), "empty"),
        ((0..=255).cycle().take(5000).collect(), "binary"),
        (vec![0; 5000], "binary"),
        (no_mark, "UTF-16 with no byte-order mark"),
        (archive[..archive.len() / 2].to_vec(), "truncated"),
        (gzip(passed())[..8].to_vec(), "truncated"),
        (zip(&[("photo.png", "x")]), "holds no logs"),
        (zip(&[("inner.zip", &archive)]), "nesting"),
        (gzip(gzip(passed())), "nesting"),
    ] {
        sandbox.write("input", content);
        assert_refused(&sandbox, "input", reason);
    }
    assert_refused(&sandbox, "absent.log", "os error 2");
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path().join("huge.log")).unwrap().set_len(3 << 30).unwrap();
    assert_refused(&sandbox, "huge.log", "limit of 2 GiB");
    sandbox.write("bomb.gz", gzip(vec![b'a'; 1 << 20]).repeat(100));
    assert_refused(&sandbox, "bomb.gz", "limit of 500 times");
    sandbox.write("long.yml", "# comment\n".repeat(300_000));
    assert_refused(&sandbox, "long.yml", "limit of 2 MiB");

    // The index at the end of a zip declares each file's size.
    let mut bomb = zip(&[("0_a.txt", passed())]);
    let size = bomb.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    bomb[size..size + 4].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    sandbox.write("bomb.zip", bomb);
    assert_refused(&sandbox, "bomb.zip", "limit of 500 times");
}

#[test]
fn a_truncated_log_never_passes() {
    let (log, packed) = (passed(), gzip(passed()));
    let cut = &log[..log.find("All done").unwrap() + 3];
    let sandbox = Sandbox::new();
    sandbox.write("input", cut);
    let report = sandbox.json(&["input"]);
    assert_eq!(report["verdict"], "investigate");
    assert_eq!(report["clusters"][0]["title"], "The log stops before the job does");
    sandbox.write("input", &packed[..packed.len() - 4]);
    let report = sandbox.json(&["input"]);
    assert_eq!(report["verdict"], "incomplete");
    assert!(report["gaps"][0]["message"].as_str().unwrap().contains("truncated"), "{report}");
    sandbox.write("input", gh(&[("a", log)]) + "log not found: 12\n");
    assert_eq!(sandbox.json(&["input"])["verdict"], "incomplete");
}

#[test]
fn a_log_cut_in_a_step_after_a_flake_promises_no_green() {
    let flake = "fatal: unable to access 'https://git.larkspur.io/a/': Recv failure: Connection reset by peer";
    let first = step("git fetch", &format!("{flake}\n{TRAILER}"));
    let start = stamped("09:14:10", &format!("Current runner version: '2.330.0'\n{first}"));
    let sandbox = Sandbox::new();
    for (rest, is_known) in [(String::new(), true), (stamped("09:14:11", &step("make check", "ok 1 - adds")), false)] {
        sandbox.write("input", start.clone() + &rest);
        let report = sandbox.json(&["input"]);
        assert_eq!(report["verdict"], if is_known { "retry" } else { "investigate" }, "{report}");
        assert_eq!(report["gaps"].to_string().contains("may have failed too"), !is_known, "{report}");
    }
}

#[test]
fn one_bad_input_or_entry_loses_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("run.zip", zip(&[("0_a.txt", failed(MISSING_MODULE)), ("1_b.txt", String::new())]));
    let outcome = sandbox.run(&["absent.log", "run.zip", "--format", "json"]);
    let report = outcome.json();
    assert_eq!((outcome.code, outline(&report)), (2, vec!["fix: a".to_owned()]));
    assert_eq!([&report["gaps"][0]["source"], &report["gaps"][1]["source"]], ["absent.log", "run.zip/1_b.txt"]);
}

#[test]
fn stray_bytes_do_not_make_a_log_binary() {
    let log = failed(&format!("{}\n\u{1}\u{2}~\n{MISSING_MODULE}", "\0".repeat(3000)));
    let sandbox = Sandbox::new();
    sandbox.write("input", log.bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect::<Vec<_>>());
    assert_eq!(sandbox.json(&["input"])["clusters"][0]["failures"][0]["message"], MISSING_MODULE);
}

#[test]
fn a_line_of_utf_16_does_not_make_a_short_log_binary() {
    let wide: String = MISSING_MODULE.chars().flat_map(|letter| [letter, '\0']).collect();
    let sandbox = Sandbox::new();
    for log in [failed(&wide), format!("starting the import\n{wide}\n")] {
        sandbox.write("input", log);
        assert_eq!(sandbox.json(&["input"])["problems"][0]["message"], MISSING_MODULE);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    let mut child =
        command.arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(failed(MISSING_MODULE).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
