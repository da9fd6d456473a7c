//! The comment in a repository of several packages.

use super::*;

const WORKFLOW: &str = ".github/workflows/ci.yml";

fn type_error(package: &str) -> String {
    let error = "src/index.ts(5,3): error TS2304: Cannot find name 'till'.";
    format!("apps/{package} check$ tsc\napps/{package} check: {error}\napps/{package} check: Failed\n")
}

fn table(body: &str) -> Vec<&str> {
    body.lines().filter(|line| line.starts_with("| ")).skip(2).collect()
}

fn links_to(body: &str, path: &str) -> bool {
    body.contains(&format!("/blob/{}/{path}", sha(RUN)))
}

#[test]
fn one_error_in_two_packages_is_two_problems_and_the_authors_comes_first() {
    let mut scenario = with_jobs([Job::failed("types", &(type_error("admin") + &type_error("web")))]);
    scenario.runs.push(Run::new(1, [Job::failed("types", &type_error("admin"))]).at("main", &sha(0)));
    let body = comment_for(scenario);
    assert_eq!(tally(&body), "1 to fix, 1 not yours");
    let [web, own, admin, base] = table(&body)[..] else { panic!("{body}") };
    assert!(web.contains("**`apps/web`**") && links_to(own, "apps/web/src/index.ts#L5"), "{body}");
    assert!(admin.contains("**`apps/admin`**") && links_to(base, "apps/admin/src/index.ts#L5"), "{body}");
    assert!(body.contains("| # | Problem | Place | Whose |") && body.contains("Jobs: `types`"), "{body}");
}

#[test]
fn a_steps_working_directory_is_in_its_links_and_commands() {
    let workflow = "on: pull_request\njobs:\n  unit:\n    runs-on: ubuntu-latest\n    defaults:\n      run:\n        \
                    working-directory: py/till\n    steps:\n      - run: ./ci.sh\n";
    let output = "+ pytest\ntests/test_sum.py:3: in test_sum\nE   assert 1 == 2\n\
                  === short test summary info ===\nFAILED tests/test_sum.py::test_sum - assert 1 == 2\n\
                  till/sum.py:8: error: Name \"tax\" is not defined  [name-defined]";
    let body = comment_for(with_jobs([Job::failed("unit", output)]).file(WORKFLOW, workflow));
    assert!(links_to(&body, "py/till/till/sum.py#L8"), "{body}");
    assert!(body.contains("`cd py/till && pytest tests/test_sum.py::test_sum`"), "{body}");
}

#[test]
fn without_the_workflow_only_the_same_line_of_a_telling_path_gives_a_steps_folder() {
    let error = |path: &str, line| format!("{path}:{line}: error: Name \"n{line}\" is not defined  [name-defined]\n");
    for (path, line, is_settled) in
        [("src/till/sum.py", 8, true), ("src/till/sum.py", 9, false), ("src/sum.py", 8, false)]
    {
        let from_root = format!("py/till/{path}:{line}:1: E501 Line too long (99 > 88)");
        let inside = error(path, 8) + &error("src/till/tax.py", 2);
        let body = comment_for(with_jobs([Job::failed("types", &inside), Job::failed("style", &from_root)]));
        assert_eq!(links_to(&body, "py/till/src/till/tax.py#L2"), is_settled, "{body}");
    }
}

#[test]
fn what_a_formatter_would_fix_is_one_row_with_its_command_after_the_errors() {
    let output = "+ black --check .\nwould reformat till/a.py\nwould reformat till/b.py\n2 files would be reformatted.\n\
                  till/sum.py:8: error: Name \"tax\" is not defined  [name-defined]";
    let body = comment_for(with_jobs([Job::failed("style", output)]));
    let [error, formatting] = table(&body)[..] else { panic!("{body}") };
    assert!(error.contains("tax") && formatting.contains("2 problems that one command fixes: `black ."), "{body}");
}
