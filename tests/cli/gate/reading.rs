//! What is unfinished, unread or refused closes the gate, and reading it costs few requests.

use super::*;

fn log_of(run: u64, index: usize) -> String {
    format!("/blobs/{}", job_id(run, 1, index))
}

#[test]
fn a_job_whose_status_lags_is_waited_for_and_never_taken_for_passed() {
    let ending_as = |job: Job| {
        let mut looks = 0;
        with_jobs([Job::unfinished("test")]).route(&format!("/runs/{RUN}/.*jobs$"), move |scenario, _| {
            looks += 1;
            if looks == 3 {
                own_run(scenario).attempts[0][1] = job.clone();
            }
            None
        })
    };
    assert_passes(&gate(ending_as(passing())), &[]);
    assert_passes(&gate(ending_as(flaky())), &["flaky"]);
    assert_blocks(&gate(ending_as(failing(&[BUG]))), "test_empty");
    assert_blocks(&gate(with_jobs([passing(), Job::unfinished("docs")])), "has not finished");
}

#[test]
fn its_own_job_is_known_by_its_id_name_or_runner_and_is_never_guessed() {
    let own = Job { overrides: json!({ "runner_name": "box-2" }), ..Job::unfinished("All green") };
    let server =
        changed(with_jobs([passing(), Job::broken("docs")]), |run| run.attempts[0] = vec![own, passing()]).start();
    assert_blocks(&ask(&inside(&server), &[]), "--job-id");
    assert_passes(&ask(&inside(&server).env("RUNNER_NAME", "box-2"), &[]), &[]);
    let by_id = |server: &Server, index| {
        ask(&server.sandbox(), &[&run_url(RUN), "--job-id", &job_id(RUN, 1, index).to_string()])
    };
    assert_passes(&by_id(&server, 0), &[]);
    assert_blocks(&by_id(&with_jobs([passing(), Job::broken("docs")]).start(), 2), "sprockets");
}

#[test]
fn a_late_log_is_waited_for_and_one_that_is_missing_or_cut_blocks() {
    let late = with_jobs([flaky()]).fault(&log_of(RUN, 1), 2, Fault::Answer(Reply::text(404, "")));
    assert_passes(&gate(late), &["flaky"]);
    let annotated = Job { log: None, annotations: vec![FLAKY.to_owned()], ..flaky() };
    assert_blocks(&gate(with_jobs([annotated])), "no log");
    let cut = with_jobs([flaky()]).fault(&log_of(RUN, 1), usize::MAX, Fault::CutBody);
    assert_blocks(&gate(cut), "log was not read");
}

#[test]
fn any_error_closes_it() {
    for pattern in
        ["/runs/100$", "/runs/100/.*jobs$", "/pulls$", "/files$", "/contents/", "/runs$", &log_of(1, 0), &log_of(2, 0)]
    {
        assert_eq!(gate(refusing(with_jobs([flaky()]), pattern, 500))["decision"], "block", "{pattern}");
    }
    let server = with_jobs([flaky()]).file(CONFIG, "[gate]\nmay_skp = []").start();
    assert_blocks(&ask(&inside(&server), &[]), "did you mean `may_skip`");
    assert_eq!(inside(&server).run(&["gate"]).code, 2);
    assert_blocks(&ask(&Sandbox::new(), &[]), "name a run");
    assert_blocks(&ask(&server.sandbox(), &[&format!("https://github.com/{REPO}/pull/7")]), "one run");
}

#[test]
fn a_failure_that_the_list_of_a_re_run_has_lost_still_blocks() {
    let again = |jobs: Vec<Job>| {
        gate(changed(with_jobs([passing(), Job::broken("docs")]), |run| {
            run.attempts[0][0] = Job::ended("gate", "failure");
            run.attempts.push([vec![Job::unfinished("gate"), passing()], jobs].concat());
        }))
    };
    assert_blocks(&again(vec![]), "does not list it");
    assert_passes(&again(vec![Job::passed("docs")]), &[]);
}

#[test]
fn one_red_job_costs_at_most_40_requests_however_long_the_history() {
    let other = |id: u64| failing(&[&format!("FAILED tests/test_{id}.py::test_a - assert 1 == 2")]);
    let busy = |flake: Job| {
        let earlier = (3..98).map(|id| match id % 3 {
            0 => Run::new(id, [if id == 90 { flake.clone() } else { other(id) }]).rerun([passing()]),
            1 => Run::new(id, [passing()]),
            _ => Run::new(id, [other(id)]),
        });
        also(history(other(1), passing(), [flaky()]), earlier).max_per_page(100)
    };
    for (flake, decision) in [(flaky(), "pass"), (other(90), "block")] {
        let server = busy(flake).start();
        assert_eq!(ask(&inside(&server), &[])["decision"], decision);
        let requests = server.requests("^GET /repos/").len();
        assert!(requests <= 40, "{requests}");
    }
}
