//! The store's file: where it is, what it holds, and what happens when it cannot be used.

use std::fs;
use std::io::Read;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use rusqlite::Connection;

use super::*;
use crate::server::{Fault, Run, TOKEN, job_id, run_url};
use crate::support::fixture;

/// The runs that each store in `fixtures/history` holds. A released fixture never changes.
fn stored_runs() -> Scenario {
    let run = |id, wheel, test| Run::new(id, [wheel, test]);
    let broken = || on_image(Job::broken("wheel"), "2.0", 52);
    Scenario::of([
        run(1, on_image(Job::passed("wheel"), "1.0", 51), Job::passed("test")),
        run(2, broken(), failing_tests("test", &[UPLOAD])).rerun([Job::passed("test")]),
        run(3, broken(), failing_tests("test", &[UPLOAD])),
    ])
}

/// A sandbox whose store is a copy of a fixture.
fn with_store(server: &Server, format: u32) -> (Sandbox, Connection) {
    let sandbox = server.sandbox();
    let store = sandbox.write(STORE, fs::read(fixture(&format!("history/format-{format}.db"))).unwrap());
    let store = Connection::open(store).unwrap();
    store.execute("UPDATE repos SET host = ?", [server.url().replace("http://", "")]).unwrap();
    (sandbox, store)
}

fn gone() -> Fault {
    Fault::Answer(Reply::error(410, "Gone"))
}

#[test]
fn a_store_of_each_format_opens_whole_and_keeps_what_github_no_longer_has() {
    for format in [1, 2, 3] {
        let server = stored_runs().fault("/(logs|annotations|jobs)$", usize::MAX, gone()).start();
        let (sandbox, _) = with_store(&server, format);
        let run = || sandbox.run(&[&DIGEST[..], &["--format", "json"]].concat());
        let (first, (second, logs)) = (run(), counting(&server, LOGS, run));
        assert_eq!(logs, 0, "an expired log is asked for once");
        server.with(|scenario| *scenario = Scenario::default().fault("", usize::MAX, gone()));
        for outcome in [first, second, run()] {
            let digest = outcome.json();
            assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
            assert_eq!(
                rows(&digest["clusters"], &["/category", "/origin", "/failures/0/tests"]),
                ["dependency base []", r#"test flaky ["tests/test_upload.py::test_resume"]"#]
            );
            assert_has(&digest["clusters"][0], &["sprockets==9.9", "ubuntu-24.04 1.0 → ubuntu-24.04 2.0"]);
            assert_eq!(digest["period"]["days"][0]["failures"], json!({ "dependency": 2, "test": 2 }));
            assert_eq!(rows(&digest["period"]["flaky_jobs"], &["/name", "/flakes", "/minutes"]), ["test 1 1"]);
        }
    }
}

#[test]
fn an_older_scanners_evidence_is_read_again_once_where_the_log_exists() {
    let mut scenario = stored_runs();
    scenario.runs[2].attempts[0][1] = failing_tests("test", &[UPLOAD, PARSER]);
    let server = scenario.start();
    let (sandbox, _) = with_store(&server, 1);
    assert_has(&digest(&sandbox)["problems"], &["test_parser.py::test_empty"]);
    assert_eq!(server.requests(LOGS).len(), 5);
    assert_eq!(counting(&server, LOGS, || digest(&sandbox)).1, 0);
}

#[test]
fn a_secret_that_an_older_store_holds_is_masked_on_the_way_out() {
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    let server = stored_runs().fault(LOGS, usize::MAX, gone()).start();
    let (sandbox, store) = with_store(&server, 1);
    let id = job_id(3, 1, 0).cast_signed();
    let packed: Vec<u8> = store.query_row("SELECT data FROM evidence WHERE job = ?", [id], |row| row.get(0)).unwrap();
    let json =
        std::io::read_to_string(ZlibDecoder::new(&packed[..])).unwrap().replace("1.0)", &format!("1.0) {secret}"));
    let mut packed = Vec::new();
    ZlibEncoder::new(json.as_bytes(), Compression::default()).read_to_end(&mut packed).unwrap();
    store.execute("UPDATE evidence SET data = ? WHERE job = ?", (packed, id)).unwrap();
    for args in [&DIGEST[..], &[&run_url(3)], &["history", "sprockets", "--repo", REPO]] {
        assert!(!sandbox.json(args).to_string().contains(&secret), "{args:?}");
    }
    assert_has(sandbox.json(&[&run_url(3)]), &["1.0) ***"]);
}

#[test]
fn the_store_is_in_the_data_folder_unless_it_is_moved_or_declined() {
    let server = stored_runs().start();
    let files_after = |args: &[&str]| {
        let sandbox = server.sandbox();
        sandbox.write("job.log", "error: no such thing\n");
        sandbox.json(args);
        [".data", STORE, "kept/runs.db"].map(|name| sandbox.path().join(name).exists())
    };
    let url = &run_url(3);
    assert_eq!(files_after(&[url]), [true, true, false]);
    assert_eq!(files_after(&[url, "--db", "kept/runs.db"]), [false, false, true]);
    assert_eq!(files_after(&[url, "--no-history"]), [false; 3]);
    assert_eq!(files_after(&[&DIGEST[..], &["--no-history"]].concat()), [false; 3]);
    assert_eq!(files_after(&["job.log", "--db", "kept/runs.db"]), [false; 3]);
}

#[test]
fn every_command_shares_what_one_downloaded() {
    let server = stored_runs().start();
    let sandbox = server.sandbox();
    digest(&sandbox);
    let url = &run_url(3);
    for args in [&[url, "--exit-status"][..], &["retry", url, "--dry-run"], &["comment", url, "--dry-run"]] {
        let (outcome, logs) = counting(&server, "/(logs|annotations)$", || sandbox.run(args));
        assert!(outcome.code < 2 && logs == 0, "{args:?} took {logs}: {}", outcome.stderr);
    }
}

#[test]
fn two_servers_repositories_of_one_name_are_kept_apart() {
    let sandbox = Sandbox::new().env("GH_TOKEN", TOKEN);
    let servers = [Job::broken("test"), Job::flaked("test")].map(|job| Scenario::of([Run::new(1, [job])]).start());
    for (server, category) in servers.iter().zip(["dependency", "network"]) {
        assert_eq!(sandbox.json(&[&run_url(1), "--api-url", &server.url()])["clusters"][0]["category"], category);
    }
}

#[test]
fn it_keeps_a_logs_evidence_and_not_the_log() {
    let noise: String =
        (0..40_000_u64).map(|line| format!("{:x} built\n", line.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    let server = Scenario::of([Run::new(1, [Job::failed("test", &(noise + "error: no luck"))])]).start();
    let sandbox = server.sandbox();
    sandbox.json(&[&run_url(1)]);
    assert!(fs::metadata(sandbox.path().join(STORE)).unwrap().len() < 100_000);
}

#[test]
fn a_store_that_cannot_be_used_is_named_and_left_untouched() {
    let sound = fs::read(fixture("history/format-1.db")).unwrap();
    let changed = |sql| {
        let sandbox = Sandbox::new();
        let path = sandbox.write("changed.db", &sound);
        Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        fs::read(path).unwrap()
    };
    let mut scribbled = sound.clone();
    scribbled[3 * 4096..5 * 4096].fill(0x5a);
    let cases = [
        (b"a shopping list, and no database at all".repeat(9), "is damaged"),
        (sound[..sound.len() / 2].to_vec(), "is damaged"),
        (scribbled, "is damaged"),
        (changed("PRAGMA user_version = 99"), "written by a newer ci-triage"),
        (changed("PRAGMA application_id = 7"), "another program's"),
    ];
    let server = stored_runs().start();
    for (bytes, message) in cases {
        let sandbox = server.sandbox();
        let path = sandbox.write(STORE, &bytes);
        let outcome = sandbox.run(&[&DIGEST[..], &["--format", "json"]].concat());
        assert_has(&outcome.stderr, &["history.db", message, "--db", "left untouched"]);
        assert_eq!(rows(&outcome.json()["clusters"], &["/origin"]), ["base", "flaky"]);
        assert!(fs::read(&path).unwrap() == bytes, "{message}");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1, "{message}");
    }
}
