//! Fetching runs from a GitHub on loopback, in good weather and bad.

use serde_json::{Value, json};

use crate::server::{Check, Fault, Job, Pull, REPO, Reply, Run, Scenario, Server, TOKEN, job_id, run_url, sha};
use crate::support::Sandbox;

fn mixed_run() -> Run {
    Run::new(1, [Job::passed("docs"), Job::broken("linux"), Job::flaked("windows")])
}

fn analyze(server: &Server, input: &str) -> Value {
    server.sandbox().json(&[input, "--no-history"])
}

/// Each failed job with its cluster's action, sorted.
fn actions(report: &Value) -> Vec<String> {
    let mut actions = Vec::new();
    for cluster in report["clusters"].as_array().unwrap() {
        let describe = |failure: &Value| format!("{} {}", failure["job"], cluster["action"]).replace('"', "");
        actions.extend(cluster["failures"].as_array().unwrap().iter().map(describe));
    }
    actions.sort();
    actions
}

#[track_caller]
fn assert_whole(report: &Value) {
    assert_eq!(actions(report), ["linux fix", "windows retry"]);
    assert_eq!(report["gaps"], json!([]));
}

#[test]
fn a_run_costs_three_requests_and_two_for_each_failed_job() {
    let server = Scenario::of([mixed_run()]).start();
    assert_whole(&analyze(&server, &run_url(1)));
    assert_eq!(server.requests("^GET /repos/").len(), 7);
    assert_eq!(server.requests("/blobs/").len(), 2);
    assert!(server.requests("").iter().all(|request| request.has_token() != request.on_storage));
    assert_eq!(server.requests("runs/1$")[0].headers["x-github-api-version"], "2022-11-28");
}

#[test]
fn every_page_of_jobs_is_read() {
    let passing = (0..25).map(|number| Job::passed(&format!("docs {number}")));
    let run = Run::new(1, passing.chain([Job::broken("linux"), Job::flaked("windows")]));
    assert_whole(&analyze(&Scenario::of([run]).max_per_page(10).start(), &run_url(1)));
}

#[test]
fn a_link_to_another_host_is_not_followed_there() {
    let elsewhere = Scenario::default().start();
    let link = format!("<{}/jobs?page=2>; rel=\"next\"", elsewhere.url());
    let first_page = Reply::json(200, &json!({ "jobs": [] })).header("Link", link);
    let run = Run::new(1, [Job::passed("a"), Job::passed("b"), Job::broken("linux"), Job::flaked("windows")]);
    let server = Scenario::of([run]).max_per_page(2).fault("/jobs$", 1, Fault::Answer(first_page)).start();
    assert_whole(&analyze(&server, &run_url(1)));
    assert_eq!(elsewhere.requests("").len(), 0);
}

#[test]
fn a_transient_fault_on_any_read_changes_nothing() {
    let limited = Reply::error(403, "You have exceeded a secondary rate limit.").header("Retry-After", 15);
    let answers = [Reply::text(502, "<h1>Error</h1>"), Reply::none(), limited];
    for fault in answers.map(Fault::Answer).into_iter().chain([Fault::CutBody]) {
        let places = ["runs/1$", "/jobs$", "/annotations$", "/logs$", "/blobs/"];
        let spoil = |scenario: Scenario, place| scenario.fault(place, 1, fault.clone());
        assert_whole(&analyze(&places.into_iter().fold(Scenario::of([mixed_run()]), spoil).start(), &run_url(1)));
    }
}

#[test]
fn a_cut_log_is_asked_for_again_at_the_api() {
    let server = Scenario::of([mixed_run()]).fault("/blobs/", 1, Fault::CutBody).start();
    assert_whole(&analyze(&server, &run_url(1)));
    assert_eq!(server.requests("/logs$").len(), 3);
}

#[test]
fn a_rate_limit_is_sat_out_for_a_minute_and_a_half_in_all() {
    let limited = Fault::Answer(Reply::error(429, "Slow down").header("Retry-After", 45));
    let outcomes = [2, 3].map(|times| {
        Scenario::of([mixed_run()]).fault("/runs/1$", times, limited.clone()).start().sandbox().run(&[run_url(1)])
    });
    assert_eq!(outcomes.each_ref().map(|it| (it.code, it.stderr.matches("waiting 45 s").count())), [(0, 2), (2, 2)]);
    assert!(outcomes[1].stderr.contains("Try again in 45 s"), "{}", outcomes[1].stderr);
}

#[test]
fn a_spent_quota_stops_the_requests_and_leaves_a_report() {
    let reset = jiff::Timestamp::now().as_second() + 3000;
    let spent = Reply::error(403, "API rate limit exceeded").header("X-RateLimit-Remaining", 0);
    let spent = Fault::Answer(spent.header("X-RateLimit-Reset", reset));
    let run = Run::new(1, (0..40).map(|number| Job::flaked(&format!("shard {number}"))));
    let server = Scenario::of([run]).fault("/(logs|annotations)$", usize::MAX, spent).start();
    let report = analyze(&server, &run_url(1));
    assert_eq!(report["verdict"], "investigate");
    assert!(report["gaps"][0]["message"].as_str().unwrap().contains("rate limit is spent. Try again in"), "{report}");
    assert!(server.requests("").len() <= 18);
}

#[test]
fn the_last_of_the_quota_is_not_spent_on_logs() {
    let jobs = json!({ "jobs": [{ "id": job_id(1, 1, 1), "name": "linux", "conclusion": "failure" }] });
    let nearly_spent = Reply::json(200, &jobs).header("X-RateLimit-Remaining", 10);
    let server = Scenario::of([mixed_run()]).fault("/jobs$", 1, Fault::Answer(nearly_spent)).start();
    let report = analyze(&server, &run_url(1));
    assert!(report["gaps"][0]["message"].as_str().unwrap().contains("nearly spent"), "{report}");
    assert_eq!((actions(&report), server.requests("").len()), (vec!["linux investigate".to_owned()], 2));
}

#[test]
fn our_own_token_is_masked_where_a_log_shows_it() {
    let server = Scenario::of([Run::new(1, [Job::failed("linux", &format!("error: {TOKEN} has lapsed"))])]).start();
    let report = analyze(&server, &run_url(1)).to_string();
    assert!(report.contains("error: *** has lapsed") && !report.contains(TOKEN), "{report}");
}

#[test]
fn what_cannot_be_read_is_a_gap_with_its_remedy() {
    let refused = || Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    let scenario = || Scenario::of([mixed_run()]);
    for (scenario, token, remedy) in [
        (Scenario::of([Run { logs_expired: true, ..mixed_run() }]), TOKEN, "has expired"),
        (scenario().fault("/annotations$", usize::MAX, refused()), TOKEN, "`checks: read`"),
        (scenario().fault("/logs$", usize::MAX, refused()), TOKEN, "`actions: read`"),
        (scenario(), "", "Set GH_TOKEN"),
    ] {
        let server = scenario.start();
        let report = server.sandbox().env("GH_TOKEN", token).json(&[&run_url(1)]);
        assert_eq!(actions(&report).len(), 2);
        assert!(report["gaps"][0]["message"].as_str().unwrap().contains(remedy), "{report}");
    }
}

#[test]
fn a_refusal_exits_with_2_and_a_next_step_but_never_the_token() {
    for (reply, step) in [
        (Reply::error(401, "Bad credentials"), "Renew GH_TOKEN"),
        (Reply::error(404, "Not Found"), "the token can see the repository"),
        (Reply::error(403, "No").header("X-Accepted-GitHub-Permissions", "actions=read"), "`actions: read`"),
        (
            Reply::error(403, "No").header("X-Accepted-GitHub-Permissions", "pull_requests=read; contents=read"),
            "`pull-requests: read`, or `contents: read`",
        ),
        (Reply::error(403, "Resource protected by organization SAML enforcement"), "single sign-on"),
        (Reply::error(400, &format!("Cannot use {TOKEN}")), "Cannot use ***"),
        (Reply::text(200, "<html>Sign in</html>"), "Check GITHUB_API_URL"),
    ] {
        let server = Scenario::default().fault("", 1, Fault::Answer(reply)).start();
        let outcome = server.sandbox().run(&[&run_url(1)]);
        assert_eq!((outcome.code, server.requests("").len()), (2, 1));
        assert!(outcome.stderr.contains(step), "{}", outcome.stderr);
        assert!(!format!("{}{}", outcome.stdout, outcome.stderr).contains(TOKEN));
    }
}

#[test]
fn a_host_that_only_a_pasted_url_names_gets_no_token() {
    let server = Scenario::of([mixed_run()]).start();
    let sandbox = server.sandbox().env("GITHUB_API_URL", "").env("GH_ENTERPRISE_TOKEN", TOKEN);
    let report = sandbox.json(&[&format!("{}/{REPO}/actions/runs/1", server.url())]);
    assert!(report["gaps"][0]["message"].as_str().unwrap().contains("set GITHUB_API_URL="), "{report}");
    assert!(server.requests("").iter().all(|request| !request.has_token() && request.matches(" /api/v3/")));
}

#[test]
fn a_proxy_carries_the_requests() {
    let proxy = Scenario::of([mixed_run()]).start();
    let sandbox = Sandbox::new().env("HTTP_PROXY", &proxy.url()).env("GH_TOKEN", TOKEN);
    assert_eq!(actions(&sandbox.json(&[&run_url(1), "--no-history"])).len(), 2);
    assert_eq!(proxy.requests("runs/1$")[0].url.port(), Some(9));
}

#[test]
fn nulls_and_unknown_words_lose_nothing() {
    let nulls = json!({ "name": null, "head_branch": null, "head_repository": null, "run_attempt": null });
    let odd =
        Job { overrides: json!({ "steps": null, "html_url": null, "conclusion": "melted" }), ..Job::broken("linux") };
    let run = Run { overrides: nulls, ..Run::new(1, [odd, Job::flaked("windows")]) };
    assert_whole(&analyze(&Scenario::of([run]).start(), &run_url(1)));
}

#[test]
fn a_run_in_progress_reports_what_has_failed_so_far() {
    let runs = [Run::new(1, [Job::broken("linux"), Job::unfinished("mac")]), Run::new(2, [Job::unfinished("mac")])];
    let server = Scenario::of(runs).start();
    assert_eq!(actions(&analyze(&server, &run_url(1))), ["linux fix"]);
    assert_eq!(analyze(&server, &run_url(2))["verdict"], "incomplete");
}

#[test]
fn a_carried_over_job_with_no_log_is_read_where_it_ran() {
    let run = mixed_run().rerun([Job::passed("windows")]);
    let no_log = Fault::Answer(Reply::text(404, "BlobNotFound"));
    let server = Scenario::of([run]).fault(&format!("/blobs/{}", job_id(1, 2, 1)), usize::MAX, no_log).start();
    let report = analyze(&server, &run_url(1));
    assert_eq!((actions(&report), &report["gaps"]), (vec!["linux fix".to_owned()], &json!([])));
    assert_whole(&analyze(&server, &format!("{}/attempts/1", run_url(1))));
}

#[test]
fn a_job_url_means_that_job_alone() {
    let server = Scenario::of([mixed_run()]).start();
    let job_url = |index| format!("{}/job/{}#step:2:5", run_url(1), job_id(1, 1, index));
    assert_eq!(actions(&analyze(&server, &job_url(2))), ["windows retry"]);
    assert_eq!(analyze(&server, &job_url(0))["verdict"], "pass");
}

#[test]
fn a_pull_request_or_commit_means_the_latest_run_of_each_workflow() {
    let pull = Pull::new(7, &sha(70)).by_fork();
    let runs = [
        Run::new(1, [Job::broken("old")]),
        Run::new(2, [Job::broken("linux")]),
        Run::new(3, [Job::flaked("windows")]).workflow("Wheels"),
    ];
    let server = Scenario::of(runs.map(|run| run.of_pull(&pull))).pull(pull).start();
    for page in ["pull/7/checks".to_owned(), format!("commit/{:.7}", sha(70))] {
        assert_whole(&analyze(&server, &format!("https://github.com/{REPO}/{page}")));
    }
}

#[test]
fn a_passing_push_run_does_not_hide_its_pull_requests_failure() {
    let pull = Pull::new(7, &sha(70));
    let pushed = Run::new(2, [Job::passed("linux")]).at(&pull.branch, &pull.sha);
    let server = Scenario::of([mixed_run().of_pull(&pull), pushed]).pull(pull).start();
    assert_whole(&analyze(&server, &format!("<https://github.com/{REPO}/pull/7>")));
}

#[test]
fn a_checkout_means_its_commit_in_the_remote_that_has_runs() {
    let server = Scenario::default().start();
    let sandbox = server.sandbox();
    let git = |args: &str| sandbox.git(args);
    assert!(sandbox.run(&["analyze"]).stderr.contains("not a git checkout"));
    git("init");
    git("commit --allow-empty -m first");
    git(&format!("remote add origin git@github.com:{REPO}.git"));
    assert!(sandbox.run(&["analyze"]).stderr.contains("has no runs at commit"));
    git("remote add upstream https://github.com/other/widgets");
    server.with(|scenario| scenario.runs.push(mixed_run().at("main", &git("rev-parse HEAD"))));
    assert_whole(&sandbox.json(&["--no-history"]));
    assert_whole(&sandbox.json(&["1", "--repo", REPO, "--no-history"]));
}

#[test]
fn a_run_with_no_jobs_is_explained_from_its_workflow_file() {
    let caller = "on: push\njobs:\n  build:\n    uses: ./.github/workflows/gone.yml\n";
    let server = Scenario::of([Run::new(1, [])]).file(".github/workflows/ci.yml", caller).start();
    let report = analyze(&server, &run_url(1));
    let files = server.requests("/contents/");
    assert!(files[1].matches("gone.yml$") && files.iter().all(|file| file.query("ref") == Some(sha(1))));
    assert_eq!((&report["verdict"], &report["clusters"][0]["category"]), (&json!("fix"), &json!("workflow")));
}

#[test]
fn a_passing_siblings_log_is_fetched_only_for_a_cause_in_doubt() {
    let with = |id, failed| Run::new(id, [Job::passed("docs"), Job::passed("test (linux)"), failed]);
    let server = Scenario::of([with(1, Job::broken("test (mac)")), with(2, Job::failed("test (mac)", "done"))]).start();
    for (id, twins) in [(1, 0), (2, 1)] {
        analyze(&server, &run_url(id));
        let downloads = |index| server.requests(&format!("/blobs/{}", job_id(id, 1, index))).len();
        assert_eq!((downloads(0), downloads(1)), (0, twins));
    }
}

#[test]
fn an_answer_that_trickles_is_given_up_and_asked_for_again() {
    let server = Scenario::of([mixed_run()]).fault("/blobs/", 1, Fault::Trickle).start();
    let outcome = server.sandbox().run(&[&run_url(1), "--no-history", "--format=json"]);
    assert_whole(&outcome.json());
    assert!(outcome.stderr.contains("has stalled"), "{}", outcome.stderr);
    assert_eq!(server.requests("/blobs/").len(), 3);
}

#[test]
fn a_workflow_keeps_its_name_when_its_runs_have_their_own() {
    let overrides = json!({ "name": "Deploy by @ada", "display_title": "Deploy by @ada" });
    let server = Scenario::of([Run { overrides, ..mixed_run().workflow("Release") }]).start();
    assert_eq!(analyze(&server, &run_url(1))["clusters"][0]["failures"][0]["workflow"], "Release");
    let sandbox = server.sandbox();
    sandbox.write(".github/ci-triage.toml", "digest.required = ['Release']");
    let reasons = sandbox.json(&["digest", "--repo", REPO])["branches"][0]["reasons"].to_string();
    assert!(reasons.contains("Release failed") && !reasons.contains("is required"), "{reasons}");
}

#[test]
fn the_workflow_file_is_the_one_that_the_run_used() {
    let (pull, path) = (Pull::new(7, &sha(1)), ".github/workflows/ci.yml");
    let sound = "on: push\njobs:\n  a:\n    runs-on: linux\n    steps: [{ run: make }]\n";
    for (event, broken_at, verdict) in [
        ("pull_request", "refs/pull/7/merge", "fix"),
        ("pull_request", "main", "fix"),
        ("pull_request_target", "main", "fix"),
        ("pull_request_target", &*sha(1), "investigate"),
        ("push", "main", "investigate"),
    ] {
        let run = Run { event, ..Run::new(1, []).of_pull(&pull) };
        let mut scenario = Scenario::of([run]).pull(pull.clone()).file(path, sound);
        scenario.files_at.insert((broken_at.to_owned(), path.to_owned()), sound.replace("steps", "step"));
        assert_eq!(analyze(&scenario.start(), &run_url(1))["verdict"], verdict, "{event} {broken_at}");
    }
}

#[test]
fn a_date_far_in_the_future_does_not_stretch_the_period() {
    let run = Run { overrides: json!({ "created_at": "9999-12-30T00:00:00Z" }), ..mixed_run() };
    let digest = Scenario::of([run]).start().sandbox().json(&["digest", "--repo", REPO]);
    assert_eq!((&digest["decision"], &digest["period"]["last_day"]), (&json!("no-go"), &json!("2025-03-01")));
}

#[test]
fn annotations_earn_no_advice_to_retry_while_the_log_is_unread() {
    let reset = "unable to access 'https://git.example/lib/': Recv failure: Connection reset by peer";
    let run = Run::new(1, [Job { annotations: vec![reset.to_owned()], ..Job::flaked("windows") }]);
    let server = Scenario::of([run]).fault("/logs$", 1, Fault::Answer(Reply::error(403, "No"))).start();
    assert_eq!(actions(&analyze(&server, &run_url(1))), ["windows investigate"]);
    assert_eq!(actions(&analyze(&server, &run_url(1))), ["windows retry"]);
}

#[test]
fn what_storage_sends_in_place_of_a_log_is_not_kept_for_it() {
    for (reply, said) in [
        (Reply::text(200, "\n<!doctype html><p>Sign in to the proxy"), "a page of its own"),
        (Reply::text(200, "Blocked").header("Content-Type", "text/html; charset=utf-8"), "a page of its own"),
        (Reply::error(200, "Blocked"), "a page of its own"),
        (Reply::text(404, ""), "GitHub has no log"),
        (Reply::text(200, ""), ""),
    ] {
        let server = Scenario::of([mixed_run()]).fault("/blobs/", usize::MAX, Fault::Answer(reply)).start();
        let sandbox = server.sandbox();
        let report = sandbox.json(&[&run_url(1)]);
        assert!(report["verdict"] == "investigate" && report["gaps"].to_string().contains(said), "{report}");
        sandbox.run(&["log", &run_url(1)]);
        server.with(|scenario| scenario.faults.clear());
        assert_whole(&sandbox.json(&[&run_url(1)]));
        assert!(sandbox.run(&["log", &run_url(1)]).stdout.contains("sprockets"));
    }
}

#[test]
fn a_log_in_utf_16_reads_from_the_api_as_from_a_file() {
    let job = Job::failed("unit", "error: größe.c: 日本語 is missing");
    let body: Vec<u8> =
        format!("\u{feff}{}", job.log.clone().unwrap()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let reply = Reply { body: body.clone(), ..Reply::text(200, "") };
    let server = Scenario::of([Run::new(1, [job])]).fault("/blobs/", usize::MAX, Fault::Answer(reply)).start();
    let sandbox = server.sandbox();
    sandbox.write("unit.log", body);
    for input in ["unit.log", &run_url(1)] {
        assert_eq!(
            sandbox.json(&[input, "--no-history"])["problems"][0]["message"],
            "error: größe.c: 日本語 is missing"
        );
        assert!(sandbox.run(&["log", input]).stdout.contains("    5  error: größe.c: 日本語"));
    }
}

#[test]
fn a_checks_address_gives_its_job_or_else_its_commit() {
    let mut scenario = Scenario::of([Run::new(1, [Job::passed("docs"), Job::broken("linux")])]);
    scenario.checks.push(Check::run(&sha(1), "scanner", "failure"));
    let server =
        scenario.route("/check-runs/77$", |_, _| Some(Reply::json(200, &json!({ "head_sha": sha(1) })))).start();
    let jobs = |place: String| {
        let actions = actions(&analyze(&server, &format!("https://github.com/{REPO}/{place}")));
        actions.iter().map(|action| action.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(jobs(format!("runs/{}", job_id(1, 1, 1))), ["linux"]);
    assert_eq!(jobs("runs/77".to_owned()), ["linux", "scanner"]);
    assert_eq!(jobs("pull/3/checks?check_run_id=77".to_owned()), ["linux", "scanner"]);
}

#[test]
fn a_comparison_that_github_cannot_make_does_not_end_the_others_as_a_refusal_does() {
    for (status, asked) in [(404, 2), (422, 2), (403, 1)] {
        let run = |id, workflow, job| Run::new(id, [job]).workflow(workflow).at("main", &sha(id.min(3)));
        let runs = [
            run(1, "CI", Job::passed("unit")),
            run(2, "Lint", Job::passed("style")),
            run(3, "CI", Job::broken("unit")),
            run(4, "Lint", Job::failed("style", "src/a.c:3:1: error: expected ';'")),
        ];
        let server =
            Scenario::of(runs).fault("/compare/", usize::MAX, Fault::Answer(Reply::error(status, "No"))).start();
        server.sandbox().json(&["--branch", "main", "--repo", REPO]);
        assert_eq!(server.requests("/compare/").len(), asked, "{status}");
    }
}
