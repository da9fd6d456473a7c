//! `mcp`, spoken to as a client would. `scripts/check_mcp.py` does the same with the official one.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::logs::{MISSING_MODULE, failed};
use crate::server::{Job, REPO, Run, Scenario, run_url};
use crate::support::Sandbox;

pub struct Client {
    server: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Client {
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command();
        let mut server = command.arg("mcp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "ci-triage");
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == 1).unwrap()
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap()
    }

    /// The first content, as an error if the call failed.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let answer = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = answer["result"]["content"][0]["text"].as_str().ok_or_else(|| answer.to_string())?.to_owned();
        if answer["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.stdin.take();
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

#[test]
fn a_log_is_analysed_and_then_paged_through_within_the_budget() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mcp/job.log",
        failed(&format!("{}{}\n{MISSING_MODULE}", "compiling a part\n".repeat(150), "long ".repeat(900))),
    );
    let mut client = Client::start(&sandbox, &[]);
    let brief = client.call("analyze", json!({ "input": "mcp/job.log" })).unwrap();
    assert!(brief.contains("No module named"), "{brief}");
    let (same, more) = brief.split_once("more, from the tool log| ").unwrap();
    assert!(sandbox.run(&["mcp/job.log", "--format", "brief"]).stdout.starts_with(&same[..same.find("ran|").unwrap()]));
    assert!(client.call("log", serde_json::from_str(more).unwrap()).unwrap().contains("No module named"));

    let (mut numbers, mut from) = (Vec::<u64>::new(), Some("6-".to_owned()));
    while let Some(lines) = from {
        let page = client.call("log", json!({ "input": "mcp/job.log", "lines": lines, "budget": 1024 })).unwrap();
        assert!(page.len() <= 1024 && numbers.len() < 200, "{page}");
        assert_eq!(page.contains("| long long"), page.contains("[…cut to fit…]"), "{page}");
        numbers.extend(page.lines().filter_map(|line| line.split_once('|')?.0.parse::<u64>().ok()));
        from = page.split_once("Stopped to fit").and_then(|(_, rest)| rest.split('"').nth(1)).map(str::to_owned);
    }
    assert_eq!(numbers, Vec::from_iter(6..=159));
    assert!(
        client.call("log", json!({ "input": "mcp/job.log", "line": 3 })).unwrap_err().contains("no argument `line`")
    );
    assert!(client.call("absent", json!({})).unwrap_err().contains("no such tool"));
}

#[test]
#[cfg(unix)]
fn no_path_or_link_leads_out_of_the_start_folder() {
    use std::os::unix::fs::symlink;
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    let outside = elsewhere.write("private.log", failed("error: for other eyes"));
    elsewhere.write("workflows/ci.yml", "for other eyes: 1");
    let inside = sandbox.write("logs/job.log", failed(MISSING_MODULE));
    sandbox.write("repo/README", "");
    for (target, link) in [
        (&*outside, "link.log"),
        (&outside, "logs/link.log"),
        (elsewhere.path(), "door"),
        (elsewhere.path(), "repo/.github"),
        (&inside, "own.log"),
    ] {
        symlink(target, sandbox.path().join(link)).unwrap();
    }
    let climbing = format!("logs/../../{}/private.log", elsewhere.path().file_name().unwrap().display());
    let mut client = Client::start(&sandbox, &[]);
    for tool in ["analyze", "log", "annotations"] {
        for input in
            [outside.to_str().unwrap(), &climbing, "link.log", "logs", "door", "door/private.log", "repo", "..", "-"]
        {
            let refusal = client.call(tool, json!({ "input": input })).unwrap_err();
            assert!(
                ["was started", "leads out of", "protocol"].iter().any(|why| refusal.contains(why)),
                "{input}: {refusal}"
            );
        }
        for input in ["own.log", "repo/../logs/job.log", inside.to_str().unwrap()] {
            client.call(tool, json!({ "input": input })).unwrap();
        }
    }
}

#[test]
fn nothing_changes_on_github_without_the_flag() {
    let server = Scenario::of([Run::new(1, [Job::flaked("unit")])]).start();
    let (sandbox, run) = (server.sandbox(), json!({ "run": run_url(1) }));
    let mut client = Client::start(&sandbox, &[]);
    let listed = client.ask("tools/list", json!({}));
    assert!(
        listed["result"]["tools"].as_array().unwrap().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true)
    );
    for (tool, arguments) in [
        ("analyze", json!({ "branch": "main", "repo": REPO })),
        ("log", json!({ "input": "1", "repo": REPO })),
        ("digest", json!({ "repo": REPO })),
        ("retry_plan", run.clone()),
    ] {
        let answer = client.call(tool, arguments).unwrap();
        assert!(answer.contains("Connection reset"), "{tool}: {answer}");
    }
    client.call("retry", run.clone()).unwrap_err();
    assert_eq!(server.requests("^GET ").len(), server.requests("").len());

    Client::start(&sandbox, &["--allow-retry"]).call("retry", run).unwrap();
    assert_eq!(server.requests("^POST .*/rerun-failed-jobs").len(), 1);
}

#[test]
fn a_period_is_searched_for_flaky_tests_and_earlier_failures() {
    let output = "=== short test summary info ===\nFAILED tests/test_net.py::test_reconnect - assert 1 == 2\n=== 1 failed in 0.1s ===";
    let server = Scenario::of([Run::new(1, [Job::failed("unit", output)]).rerun([Job::passed("unit")])]).start();
    let sandbox = server.sandbox();
    let mut client = Client::start(&sandbox, &["--repo", REPO]);
    let flaky = client.call("flaky", json!({ "since": "2025-02-01" })).unwrap();
    assert!(flaky.contains("test_reconnect"), "{flaky}");
    let history = client.call("history", json!({ "query": "reconnect", "since": "2025-02-01" })).unwrap();
    assert!(history.contains("test_reconnect"), "{history}");
    assert!(client.call("digest", json!({ "since": "soon" })).unwrap_err().contains("give a date"));
}

#[test]
fn no_answer_names_an_option_or_a_command() {
    let output = "=== short test summary info ===\nFAILED tests/test_net.py::test_reconnect - assert 1 == 2\n=== 1 failed in 0.1s ===";
    let on = |branch: &str, run: Run| Run { branch: branch.to_owned(), ..run };
    let flake = || [Job::flaked("unit")];
    let server = Scenario::of([
        Run::new(1, [Job::failed("unit", output)]).rerun([Job::passed("unit")]),
        on("mixed", Run::new(2, [Job::broken("lint"), Job::flaked("unit"), Job::passed("docs")])),
        on("running", Run::new(3, [Job::unfinished("unit")])),
        on(
            "stopped",
            Run { conclusion: Some("cancelled"), ..Run::new(4, [Job::flaked("a"), Job::ended("b", "cancelled")]) },
        ),
        on("empty", Run { conclusion: Some("failure"), ..Run::new(5, []) }),
        on(
            "again",
            Run::new(6, [Job::broken("unit")]).rerun([Job::broken("unit")]).rerun([Job::broken("unit")]).rerun(flake()),
        ),
    ])
    .start();
    let sandbox = server.sandbox();
    let mut client = Client::start(&sandbox, &[]);
    let plan = |id: u64| json!({ "run": id, "repo": REPO });
    for (tool, arguments, said) in [
        ("retry_plan", plan(2), "Call `analyze` for the causes"),
        ("retry_plan", plan(3), "Try again when it has ended"),
        ("retry_plan", plan(4), "Only a person can re-run it"),
        ("retry_plan", plan(5), "The tool `analyze` says why"),
        ("retry_plan", plan(6), "why it keeps failing."),
        ("analyze", json!({ "input": 2, "repo": REPO }), "more, from the tool log|"),
        ("analyze", json!({ "input": 2 }), "Set `repo`"),
        ("analyze", json!({}), "Set `input`"),
        ("annotations", json!({ "input": 2, "repo": REPO }), "CI"),
        ("log", json!({ "input": 2, "repo": REPO, "grep": "absent" }), "Name another with `job`"),
        ("flaky", json!({ "repo": REPO }), "The argument `test`"),
        ("history", json!({ "repo": REPO, "query": "absent" }), "An earlier `since`"),
        ("digest", json!({ "repo": REPO, "since": "2999-01-01" }), "begins in the future"),
    ] {
        let (Ok(answer) | Err(answer)) = client.call(tool, arguments);
        let plain = answer.replace('\\', "");
        assert!(answer.contains(said) && !plain.contains("--") && !plain.contains("ci-triage "), "{tool}: {answer}");
    }
}

#[test]
fn a_wrong_argument_is_explained_in_plain_words() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, &["--allow-retry"]);
    for (tool, arguments, said) in [
        ("analyze", json!({ "pr": "seven" }), "`pr` must be a whole number, 0 or more, without quotes"),
        ("log", json!({ "context": -1, "job": null }), "`context` must be a whole number, 0 or more, without quotes"),
        ("log", json!({ "job": ["a"] }), "`job` must be text, in quotes"),
        ("retry", json!({ "run": 1.5 }), "`run` must be text or a whole number"),
        ("history", json!({ "query": null }), "this tool needs the argument `query`"),
        ("retry", json!({ "all": true }), "there is no argument `all`. This tool takes `budget`, `repo`, `run`"),
    ] {
        assert_eq!(client.call(tool, arguments), Err(format!("error: {said}")));
    }
}

#[test]
fn a_call_tells_of_its_progress_and_once_cancelled_re_runs_nothing() {
    let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let scenario = Scenario::of([Run::new(1, [Job::flaked("unit")])]).route("/runs/1$", move |_, _| {
        arrive.send(()).ok();
        released.recv().ok();
        None
    });
    let server = scenario.start();
    let sandbox = server.sandbox();
    let mut client = Client::start(&sandbox, &["--allow-retry", "--no-history"]);
    let params = json!({ "name": "retry", "arguments": { "run": run_url(1) }, "_meta": { "progressToken": "p" } });
    client.send(&json!({ "jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": params }));
    let progress = client.receive();
    assert_eq!([&progress["method"], &progress["params"]["progressToken"]], ["notifications/progress", "p"]);
    arrived.recv().unwrap();
    client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 9 } }));
    client.ask("ping", json!({}));
    drop(release);
    // The cancelled call had a start on this one, which asks for the same.
    assert!(client.call("retry_plan", json!({ "run": run_url(1) })).unwrap().contains("unit"));
    assert_eq!([server.requests("^POST").len(), server.requests("/blobs/").len()], [0, 1]);
}

#[test]
fn each_argument_is_advertised_with_one_type_and_no_format() {
    let sandbox = Sandbox::new();
    let listed = Client::start(&sandbox, &["--allow-retry"]).ask("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap().iter();
    let arguments: Vec<_> = tools.flat_map(|tool| tool["inputSchema"]["properties"].as_object().unwrap()).collect();
    assert!(arguments.len() > 30);
    for (name, schema) in arguments {
        let kind = if ["pr", "budget", "context"].contains(&name.as_str()) { "integer" } else { "string" };
        assert!(schema["type"] == kind && schema["format"].is_null(), "{name}: {schema}");
    }
}

#[test]
fn a_line_that_is_no_json_gets_an_error_and_a_batch_gets_a_batch() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, &[]);
    writeln!(client.server.stdin.as_ref().unwrap(), "{{\"id\": 4,").unwrap();
    let refusal = client.receive();
    assert_eq!((&refusal["error"]["code"], refusal.get("id")), (&json!(-32700), Some(&Value::Null)));
    let request = |id, method| json!({ "jsonrpc": "2.0", "id": id, "method": method });
    let notice = json!({ "jsonrpc": "2.0", "method": "notifications/roots/list_changed" });
    client.send(&json!([notice]));
    client.send(&json!([request(2, "ping"), notice, request(3, "tools/list"), 7]));
    let outline = |answer: &Value| (answer["id"].as_u64(), answer["error"]["code"].as_i64());
    let mut answers: Vec<_> = client.receive().as_array().unwrap().iter().map(outline).collect();
    answers.sort();
    assert_eq!(answers, [(None, Some(-32600)), (Some(2), None), (Some(3), None)]);
}
