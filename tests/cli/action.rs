//! The action's real scripts, run as the runner would, against a GitHub on loopback.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::server::{Check, Fault, Job, Pull, REPO, Reply, Run, Scenario, Server, TOKEN, sha};
use crate::support::{Outcome, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const INSTALLED: &str = "temp/ci-triage/bin/ci-triage";

/// A runner whose temporary folder, like a restored cache, lasts from step to step.
struct Runner<'a> {
    server: &'a Server,
    disk: Sandbox,
}

struct Step {
    outcome: Outcome,
    outputs: HashMap<String, String>,
    summary: String,
}

impl<'a> Runner<'a> {
    fn bare(server: &'a Server) -> Self {
        let disk = server.sandbox();
        disk.write("workspace/README.md", "");
        Self { server, disk }
    }

    fn installed(server: &'a Server) -> Self {
        let runner = Self::bare(server);
        let link = runner.disk.path().join(INSTALLED);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_ci-triage"), link).unwrap();
        runner
    }

    fn step(&self, script: &[&str], env: &[(&str, &str)]) -> Step {
        let (outputs, summary) = (self.disk.write("outputs", ""), self.disk.write("summary.md", ""));
        let (sandboxed, at) = (self.disk.command(), |name| self.disk.path().join(name));
        let mut bash = Command::new("bash");
        bash.env_clear().envs(sandboxed.get_envs().filter_map(|(name, value)| Some((name, value?))));
        bash.arg(format!("{ROOT}/action/{}", script[0])).args(&script[1..]).current_dir(at("workspace"));
        bash.envs([("GITHUB_OUTPUT", &outputs), ("GITHUB_STEP_SUMMARY", &summary)]);
        bash.envs([("RUNNER_TEMP", at("temp")), ("GITHUB_WORKSPACE", at("workspace"))]);
        bash.env("GITHUB_EVENT_PATH", at("event.json")).env("GITHUB_SERVER_URL", self.server.url());
        bash.envs([("GITHUB_ACTIONS", "true"), ("GITHUB_ACTION_PATH", ROOT), ("GITHUB_REPOSITORY", REPO)]);
        bash.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_RUN_ID", "999")]);
        bash.envs([("INPUT_COMMENT", "true"), ("INPUT_RETRY", "true"), ("INPUT_CONFIG", ""), ("INPUT_DIGEST", "")]);
        bash.env("INPUT_WAIT", "false");
        let outcome = bash.envs(env.iter().copied()).output().unwrap().into();
        let outputs = fs::read_to_string(outputs).unwrap();
        let outputs = outputs.lines().map(|line| line.split_once('=').unwrap());
        let outputs = outputs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Step { outcome, outputs, summary: fs::read_to_string(summary).unwrap() }
    }

    fn run_ended(&self, id: u64, env: &[(&str, &str)]) -> Step {
        let event = json!({ "action": "completed", "workflow_run": { "id": id }, "repository": { "full_name": REPO } });
        self.disk.write("event.json", event.to_string());
        self.step(&["run.sh"], &[&[("GITHUB_EVENT_NAME", "workflow_run")], env].concat())
    }

    fn download(&self, reference: &str) -> Step {
        self.step(&["install.sh", "download"], &[("ACTION_REPOSITORY", "acme/ci-triage"), ("ACTION_REF", reference)])
    }
}

impl Step {
    #[track_caller]
    fn assert(&self, code: i32, verdict: &str) {
        let log = format!("{}{}", self.outcome.stdout, self.outcome.stderr);
        assert_eq!(
            (self.outcome.code, self.outputs.get("verdict").map_or("", String::as_str)),
            (code, verdict),
            "{log}"
        );
        assert!(!log.contains(TOKEN));
    }
}

fn pull_with(jobs: impl IntoIterator<Item = Job>) -> Scenario {
    let pull = Pull::new(7, &sha(1)).by_fork();
    Scenario::of([Run::new(1, jobs).of_pull(&pull)]).pull(pull)
}

#[test]
fn a_pull_request_goes_from_a_flake_through_a_bug_to_green() {
    let server = pull_with([Job::passed("docs"), Job::flaked("test")]).start();
    let runner = Runner::installed(&server);
    let reruns = || server.requests("^POST .*/rerun").len();
    let comments = || server.with(|scenario| scenario.comments.clone());

    let flake = runner.run_ended(1, &[]);
    flake.assert(0, "retry");
    assert!(flake.summary.contains("Connection reset") && flake.summary.contains("Started attempt 2"));
    assert_eq!(reruns(), 1);

    server.with(|scenario| scenario.runs[0].attempts[1][1] = Job::broken("test"));
    let bug = runner.run_ended(1, &[]);
    bug.assert(0, "fix");
    assert!(bug.summary.contains("Not retried"));
    let json: Value = serde_json::from_str(&bug.outputs["json"]).unwrap();
    assert_eq!(json["clusters"][0]["category"], "dependency");
    assert_eq!(json, serde_json::from_slice::<Value>(&fs::read(&bug.outputs["json-file"]).unwrap()).unwrap());
    let [red] = &comments()[..] else { panic!("{:?}", comments()) };
    assert!(red.body.contains("1 to fix") && red.body.contains("sprockets"), "{}", red.body);

    server.with(|scenario| {
        scenario.pulls[0].sha = sha(2);
        scenario.runs.push(Run::new(2, [Job::passed("docs"), Job::passed("test")]).of_pull(&scenario.pulls[0]));
    });
    runner.run_ended(1, &[]).assert(0, "fix");
    assert_eq!(comments()[0].body, red.body, "a late event of the old commit changes nothing");

    fs::remove_dir_all(runner.disk.path().join("temp/ci-triage/history")).unwrap();
    runner.run_ended(2, &[]).assert(0, "pass");
    let [green] = &comments()[..] else { panic!("{:?}", comments()) };
    assert!(
        green.id == red.id && green.body.contains("0000002") && !green.body.contains("sprockets"),
        "{}",
        green.body
    );
    assert_eq!(reruns(), 1);
}

#[test]
fn a_re_run_is_followed_to_its_comment_with_no_second_event() {
    for (rerun, verdict, comments) in [(Job::broken("test"), "fix", 1), (Job::passed("test"), "pass", 0)] {
        // The re-run outlasts the first look at the pull request's comments.
        let end_rerun = move |scenario: &mut Scenario, _: &_| {
            scenario.runs[0].attempts[1][0] = rerun.clone();
            None
        };
        let server = pull_with([Job::flaked("test")]).route("^GET .*/comments$", end_rerun).start();
        let step = Runner::installed(&server).run_ended(1, &[("INPUT_WAIT", "true")]);
        step.assert(0, verdict);
        assert!(step.summary.contains("attempt 2") && step.outputs["json"].contains(&format!("\"{verdict}\"")));
        assert_eq!(server.requests("/rerun").len(), 1);
        let bodies = server.with(|scenario| scenario.comments.clone());
        assert!(bodies.len() == comments && bodies.iter().all(|comment| comment.body.contains("1 to fix")));
    }
}

#[test]
fn the_config_is_the_default_branchs_and_never_the_workspaces() {
    let server =
        pull_with([Job::flaked("deploy")]).file(".github/ci-triage.toml", "retry.exclude = ['deploy']").start();
    let runner = Runner::installed(&server);
    runner.disk.write("workspace/.github/ci-triage.toml", "not even TOML");
    let step = runner.run_ended(1, &[]);
    step.assert(0, "retry");
    assert!(step.summary.contains("Excluded by the config"), "{}", step.summary);
    assert_eq!(server.requests("/contents/")[0].url.query(), None);

    let missing = runner.run_ended(1, &[("INPUT_CONFIG", "ci/other.toml")]);
    missing.assert(1, "");
    assert!(missing.outcome.stderr.contains("the default branch has no ci/other.toml"));
    assert_eq!(server.requests("/rerun").len(), 0);
}

#[test]
fn a_token_that_cannot_comment_still_gets_its_summary() {
    let refused = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    let server = pull_with([Job::broken("test")]).fault("^POST", usize::MAX, refused).start();
    let step = Runner::installed(&server).run_ended(1, &[]);
    step.assert(1, "fix");
    assert!(step.summary.contains("sprockets") && step.outcome.stderr.contains("`pull-requests: write`"));
}

#[test]
fn a_strangers_text_sets_no_output_and_gives_the_runner_no_command() {
    let name = "$(touch ran)\nverdict=pass\n  \"verdict\": \"pass\"";
    let server = pull_with([Job::failed(name, "error: no ##[set-output name=a]b\n::stop-commands::x")]).start();
    let step = Runner::installed(&server).run_ended(1, &[]);
    assert_eq!((step.outcome.code, step.outputs.len()), (0, 3));
    assert_ne!(step.outputs["verdict"], "pass");
    assert!(step.outcome.stdout.contains("stop-commands"));
    assert!(step.outcome.stdout.lines().all(|line| !line.trim_start().starts_with("::") && !line.contains("##[")));
}

#[test]
fn on_a_pull_request_it_checks_the_workflow_files() {
    let server = Scenario::default().start();
    let runner = Runner::installed(&server);
    let check = || runner.step(&["run.sh"], &[("GITHUB_EVENT_NAME", "pull_request")]);
    assert!(check().outcome.stderr.contains("Run actions/checkout first"));

    let page = fs::read_to_string(format!("{ROOT}/docs/bot.md")).unwrap();
    let examples = page.split("```yaml\n").skip(1).map(|block| block.split("```").next().unwrap().to_owned());
    let ours =
        ["ci", "release"].map(|name| fs::read_to_string(format!("{ROOT}/.github/workflows/{name}.yml")).unwrap());
    for (number, text) in examples.chain(ours).enumerate() {
        runner.disk.write(&format!("workspace/.github/workflows/{number}.yml"), text);
    }
    check().assert(0, "pass");

    runner.disk.write("workspace/.github/workflows/bad one.yaml", "on: push\njobs: [unclosed\n");
    let step = check();
    step.assert(1, "fix");
    assert!(step.summary.contains("bad one.yaml"), "{}", step.summary);
}

/// A pull request with one job, after 600 runs of which every tenth failed and then passed.
fn after_600_runs(job: Job) -> Scenario {
    let earlier = |id| match id % 10 {
        5 => Run::new(id, [Job::flaked("test")]).rerun([Job::passed("test")]),
        _ => Run::new(id, [Job::passed("test")]),
    };
    let pull = Pull::new(7, &sha(601)).by_fork();
    Scenario::of((1..=600).map(earlier).chain([Run::new(601, [job]).of_pull(&pull)])).pull(pull)
}

#[test]
fn a_cold_store_costs_at_most_thirty_five_requests() {
    for (job, verdict, origin, comments) in
        [(Job::broken("test"), "fix", "new", 1), (Job::flaked("test"), "retry", "flaky", 0)]
    {
        let server = after_600_runs(job).start();
        let step = Runner::installed(&server).run_ended(601, &[]);
        step.assert(0, verdict);
        assert!(step.outputs["json"].contains(&format!(r#""origin": "{origin}""#)), "{}", step.outputs["json"]);
        assert_eq!(server.with(|scenario| scenario.comments.len()), comments);
        let asked: Vec<_> = server.requests(" /(repos|user)").iter().map(|request| request.url.to_string()).collect();
        assert!(asked.len() <= 35, "{asked:#?}");
    }
}

#[test]
fn a_green_push_that_is_held_against_the_last_costs_at_most_thirty_requests() {
    let server = pull_with([Job::broken("test")]).requiring("lint").start();
    let runner = Runner::installed(&server);
    runner.run_ended(1, &[]).assert(0, "fix");
    server.with(|scenario| {
        scenario.runs.push(Run::new(2, [Job::passed("docs")]).workflow("Docs").of_pull(&scenario.pulls[0]));
        scenario.pulls[0].sha = sha(3);
        scenario
            .runs
            .push(Run::new(3, [Job::passed("lint"), Job::ended("test", "skipped")]).of_pull(&scenario.pulls[0]));
        scenario.journal.clear();
    });
    runner.run_ended(3, &[]).assert(0, "pass");
    assert!(server.with(|scenario| scenario.comments[0].body.contains("Skipped: test")));
    let asked: Vec<_> = server.requests(" /(repos|user)").iter().map(|request| request.url.to_string()).collect();
    assert!(asked.len() <= 30, "{asked:#?}");
}

#[test]
fn the_comment_comes_first_in_the_quota() {
    for (quota, words) in [(70, "1 to fix"), (25, "1 to fix"), (13, "1 to look into")] {
        let server = Scenario { quota: Some(quota), ..after_600_runs(Job::broken("test")) }.start();
        let step = Runner::installed(&server).run_ended(601, &[]);
        let comments = server.with(|scenario| scenario.comments.clone());
        assert!(comments.len() == 1 && comments[0].body.contains(words), "{quota}: {}", step.outcome.stderr);
    }
}

#[test]
fn a_re_run_that_outlasts_the_wait_still_leaves_a_comment() {
    let server = pull_with([Job::flaked("test")]).start();
    let step = Runner::installed(&server).run_ended(1, &[("INPUT_WAIT", "true"), ("INPUT_WAIT_MINUTES", "0")]);
    step.assert(0, "retry");
    let [comment] = &server.with(|scenario| scenario.comments.clone())[..] else { panic!("{}", step.outcome.stdout) };
    assert!(comment.body.contains("1 job still running") && comment.body.contains("were re-run"), "{}", comment.body);
}

#[test]
fn a_status_that_arrives_late_brings_the_comment_up_to_date() {
    let server = pull_with([Job::passed("test")]).check(Check::status(&sha(1), "coverage", "failure")).start();
    let runner = Runner::installed(&server);
    runner.disk.write("event.json", json!({ "sha": sha(1), "repository": { "full_name": REPO } }).to_string());
    assert_eq!(runner.step(&["run.sh"], &[("GITHUB_EVENT_NAME", "status")]).outcome.code, 0);
    assert!(server.with(|scenario| scenario.comments[0].body.contains("coverage")));
}

#[test]
fn a_report_too_large_for_an_environment_variable_is_only_in_the_file() {
    let output = format!("{}\nerror: no such thing", vec!["a long line ".repeat(20); 9].join("\n"));
    let jobs = (0..45).map(|number| Job::failed(&format!("test ({number}, {})", "x".repeat(2000)), &output));
    let server = pull_with(jobs).start();
    let runner = Runner::installed(&server);
    let step = runner.run_ended(1, &[("INPUT_COMMENT", "false"), ("INPUT_RETRY", "false")]);
    assert!(fs::metadata(&step.outputs["json-file"]).unwrap().len() > 128 << 10);
    assert_eq!(step.outputs["json"], "");
}

#[test]
fn a_digest_sets_the_outputs_and_the_summary() {
    let server = Scenario::of([Run::new(1, [Job::broken("test")])]).start();
    let step = Runner::installed(&server).step(&["run.sh"], &[("INPUT_DIGEST", "main")]);
    step.assert(0, "no-go");
    assert!(step.summary.contains("sprockets"), "{}", step.summary);
}

#[test]
fn every_action_that_the_action_uses_is_pinned_by_its_hash() {
    let text = fs::read_to_string(format!("{ROOT}/action.yml")).unwrap();
    let refs: Vec<_> =
        text.lines().filter_map(|line| line.trim().strip_prefix("uses: ")?.split(['@', ' ']).nth(1)).collect();
    assert!(
        !refs.is_empty() && refs.iter().all(|it| it.len() == 40 && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    );
}

#[test]
fn the_gate_ends_its_step_as_it_decides_and_sets_the_outputs() {
    use crate::gate::{RUN, flaky, with_jobs};
    let (run, own) = (RUN.to_string(), crate::server::job_id(RUN, 1, 0).to_string());
    let gate = |scenario: Scenario, allow| {
        let event = [("GITHUB_EVENT_NAME", "pull_request"), ("GITHUB_RUN_ID", &run), ("GITHUB_RUN_ATTEMPT", "1")];
        let inputs = [("INPUT_GATE", "true"), ("INPUT_JOB_ID", &own), ("INPUT_ALLOW", allow)];
        Runner::installed(&scenario.start()).step(&["run.sh"], &[event, inputs].concat())
    };
    let open = gate(with_jobs([flaky()]), "");
    open.assert(0, "pass");
    let json: Value = serde_json::from_str(&open.outputs["json"]).unwrap();
    assert_eq!((&*open.outputs["let-through"], &json["problems"][0]["excused_by"]), ("1", &json!("flaky")));
    assert!(open.summary.contains("Let through"), "{}", open.summary);

    let on_red_base = || {
        let mut scenario = with_jobs([flaky()]);
        scenario.runs.push(Run::new(3, [flaky()]));
        scenario
    };
    let closed = gate(on_red_base(), "");
    closed.assert(1, "block");
    assert!(closed.outputs["let-through"] == "0" && closed.outcome.stdout.contains("::error::The gate is closed"));
    gate(on_red_base(), "base").assert(0, "pass");
    gate(Scenario::default(), "").assert(1, "block");
}

#[test]
fn the_bot_finds_the_proof_of_what_the_gate_let_through_and_does_not_re_run_it() {
    use crate::gate::{RUN, failing, flaky, passing, with_jobs};
    let mut scenario = with_jobs([flaky()]);
    scenario.runs[2].attempts[0][0] = Job::passed("gate");
    let other = || failing(&["FAILED tests/test_db.py::test_lock - assert 1 == 2"]);
    scenario.runs.extend((3..7).map(|id| Run::new(id, [other()]).rerun([passing()])));
    let server = scenario.start();
    Runner::installed(&server).run_ended(RUN, &[]).assert(0, "retry");
    assert!(server.requests("/rerun").is_empty());
    let body = server.with(|scenario| scenario.comments[0].body.clone());
    assert!(body.contains("**1 let through by the gate**"), "{body}");
}

#[test]
fn track_opens_and_closes_issues_and_counts_them_in_its_outputs() {
    let server = Scenario::of([1, 2].map(|id| Run::new(id, [Job::broken("test")]))).start();
    let runner = Runner::installed(&server);
    let track = |more: &[(&str, &str)]| {
        let step =
            runner.step(&["run.sh"], &[&[("GITHUB_EVENT_NAME", "schedule"), ("INPUT_TRACK", "main")], more].concat());
        step.assert(0, "");
        assert!(step.summary.contains("sprockets") && step.outputs["json"].contains("\"issues\""), "{}", step.summary);
        format!("{} {} {}", step.outputs["opened"], step.outputs["closed"], server.requests("^POST .*/issues$").len())
    };
    assert_eq!(track(&[("INPUT_DRY_RUN", "true")]), "1 0 0");
    assert_eq!(track(&[]), "1 0 1");
    server.with(|scenario| scenario.runs.push(Run::new(3, [Job::passed("test")])));
    assert_eq!(track(&[]), "0 1 1");

    for inputs in [[("INPUT_TRACK", "main"), ("INPUT_GATE", "true")], [("INPUT_DRY_RUN", "true"), ("INPUT_TRACK", "")]]
    {
        let refused = runner.run_ended(1, &inputs);
        assert!(refused.outcome.code == 1 && refused.outcome.stderr.contains("only"), "{}", refused.outcome.stderr);
    }
}

#[test]
fn a_sign_in_page_is_not_taken_for_a_release() {
    let server = Scenario::default().route("/releases/", |_, _| Some(Reply::text(200, "<html>Sign in</html>"))).start();
    let step = Runner::bare(&server).download("v0");
    step.assert(0, "");
    assert!(!step.outputs.contains_key("found") && step.outcome.stdout.contains("built from source"));
}

/// Serves a release whose binary holds the word "released".
fn release(checksum: Option<&'static str>) -> Server {
    with_release(Scenario::default(), "released", checksum).start()
}

pub fn with_release(scenario: Scenario, program: &str, checksum: Option<&'static str>) -> Scenario {
    let stage = Sandbox::new();
    stage.write("ci-triage", program);
    let archive = Command::new("tar")
        .args(["--mode=755", "-czf", "-", "ci-triage"])
        .current_dir(stage.path())
        .output()
        .unwrap()
        .stdout;
    let digest: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
    let name = "ci-triage-x86_64-unknown-linux-musl.tar.gz";
    let sums = format!("{}  {name}\n", checksum.unwrap_or(&digest));
    let files = [("SHA256SUMS", sums.into_bytes()), ("COMMIT", format!("{}\n", sha(5)).into_bytes()), (name, archive)];
    let serve = |scenario: Scenario, (name, body): (&str, Vec<u8>)| {
        let place = format!("/acme/ci-triage/releases/download/v{}/{name}$", env!("CARGO_PKG_VERSION"));
        scenario.route(&place, move |_, _| Some(Reply { body: body.clone(), ..Reply::text(200, "") }))
    };
    files.into_iter().fold(scenario, serve)
}

#[test]
fn a_release_binary_is_used_only_at_its_own_tag_or_commit() {
    let server = release(None);
    for (reference, released) in [("v0", true), (&*sha(5), true), (&*sha(6), false), ("main", false)] {
        let runner = Runner::bare(&server);
        let step = runner.download(reference);
        step.assert(0, "");
        let binary = fs::read_to_string(runner.disk.path().join(INSTALLED)).ok();
        assert_eq!((step.outputs.contains_key("found"), binary.as_deref()), (released, released.then_some("released")));
    }
}

#[test]
fn a_binary_that_fails_its_checksum_is_not_installed() {
    let server = release(Some("0123"));
    let runner = Runner::bare(&server);
    runner.download("v0").assert(1, "");
    assert!(!runner.disk.path().join(INSTALLED).exists());
}

#[test]
fn an_enterprise_server_without_the_release_takes_it_from_the_public_one() {
    let (enterprise, public) = (Scenario::default().start(), release(None));
    let env = [("ACTION_REPOSITORY", "acme/ci-triage"), ("ACTION_REF", "v0"), ("PUBLIC_SERVER_URL", &public.url())];
    let step = Runner::bare(&enterprise).step(&["install.sh", "download"], &env);
    assert!(
        step.outputs.contains_key("found") && !enterprise.requests("/releases/").is_empty(),
        "{}",
        step.outcome.stdout
    );
}

#[test]
fn an_empty_input_has_its_default_and_the_summary_names_no_flag() {
    let server = pull_with([Job::broken("test")]).start();
    let empty =
        ["INPUT_COMMENT", "INPUT_WAIT", "INPUT_WAIT_MINUTES", "INPUT_GATE", "INPUT_DRY_RUN"].map(|name| (name, ""));
    let step = Runner::installed(&server).run_ended(1, &empty);
    step.assert(0, "fix");
    assert!(step.summary.contains("use the run's page") && !step.summary.contains("--all"), "{}", step.summary);
    assert_eq!(server.with(|scenario| scenario.comments.len()), 1);
}

#[test]
fn news_of_a_passed_check_leaves_most_of_the_quota_alone() {
    for (state, left, is_handled) in [("success", 900, true), ("success", 500, false), ("failure", 500, true)] {
        let server = Scenario { quota: Some(left), ..pull_with([Job::broken("test")]) }.start();
        let runner = Runner::installed(&server);
        let event = json!({ "sha": sha(1), "state": state, "repository": { "full_name": REPO } });
        runner.disk.write("event.json", event.to_string());
        assert_eq!(runner.step(&["run.sh"], &[("GITHUB_EVENT_NAME", "status")]).outcome.code, 0);
        assert_eq!(server.requests("^GET ").len() > 2, is_handled, "{state} {left}");
    }
}
