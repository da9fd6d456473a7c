//! The commands that reproduce or fix a problem.

use std::collections::BTreeMap;
use std::fs;

use crate::logs::{TRAILER, stamped};
use crate::support::{Sandbox, fixture};

const PYTEST: &str = "FAILED tests/test_a.py::test_a - assert 1 == 2";
const GO: &str = "--- FAIL: TestAdds (0.00s)\n    a_test.go:4: got 1, want 2\nFAIL\nFAIL\texample.com/shop\t0.01s";

fn commands_in(log: &str, key: &str) -> Vec<Option<String>> {
    let report = Sandbox::new().pipe(&["-", "--format", "json"], stamped("09:00:00", log).as_bytes()).json();
    report["problems"].as_array().unwrap().iter().map(|problem| problem[key].as_str().map(str::to_owned)).collect()
}

/// The command for the one problem of a step, or `none`. `script` may end in the step's `shell:` and `env:`.
fn reproduce(script: &str, output: &str) -> String {
    let first = script.lines().next().unwrap();
    let shell = if script.contains("shell: ") { "" } else { "shell: /usr/bin/bash -e {0}\n" };
    let log = format!("##[group]Run {first}\n{script}\n{shell}##[endgroup]\n{output}\n{TRAILER}");
    let [command] = &commands_in(&log, "reproduce")[..] else { panic!("not one problem in {output}") };
    command.clone().unwrap_or("none".into())
}

#[test]
fn each_recording_of_the_lab_gets_the_commands_that_were_seen_to_work() {
    let paths = fs::read_dir(fixture("commands")).unwrap().map(|entry| entry.unwrap().path());
    let logs: Vec<_> = paths.filter(|path| path.extension().unwrap() == "log").collect();
    let projects: toml::Table = fs::read_to_string(fixture("../lab/projects.toml")).unwrap().parse().unwrap();
    assert_eq!(logs.len(), projects["project"].as_table().unwrap().len());
    for log in logs {
        let proven: BTreeMap<String, Vec<Option<String>>> =
            serde_json::from_str(&fs::read_to_string(log.with_extension("json")).unwrap()).unwrap();
        let (key, mut proven) = proven.into_iter().next().unwrap();
        let mut given = commands_in(&fs::read_to_string(&log).unwrap(), &key);
        [&mut given, &mut proven].into_iter().for_each(|commands| commands.sort());
        assert_eq!(given, proven, "{log:?}");
    }
}

#[test]
fn a_tool_is_started_as_the_script_starts_it() {
    for (script, start) in [
        ("uv sync && uv run --frozen --extra db pytest -q", "uv run --extra db pytest"),
        ("python -m pip install pytest\npoetry run coverage run -m pytest", "poetry run python -m pytest"),
        (
            "python3 -m coverage run --source shop -m pytest \\\n  -c ci.ini 2>&1 | tee log",
            "python3 -m pytest -c ci.ini",
        ),
        ("timeout 10m /opt/python/bin/python -m pytest", "python -m pytest"),
        ("(cd docs && make)\npushd api\nTZ=UTC FORCE_COLOR=1 pytest\npopd", "cd api && TZ=UTC pytest"),
        ("pytest -c $GITHUB_WORKSPACE/ci.ini --basetemp=.. -p evil", "pytest -c ci.ini"),
        ("cd api\\v2\n.venv\\Scripts\\pytest.exe\nshell: C:\\pwsh.EXE {0}", "cd api/v2 && .venv/Scripts/pytest.exe"),
    ] {
        assert_eq!(reproduce(script, PYTEST), format!("{start} tests/test_a.py::test_a"), "{script}");
    }
}

#[test]
fn flags_are_read_through_variables_and_from_the_last_traced_call() {
    let tagged = "go test -tags db -run '^TestAdds$' example.com/shop";
    assert_eq!(reproduce("go test $FLAGS $(go list ./...)\nshell: bash\nenv:\n  FLAGS: -v -tags db", GO), tagged);
    assert_eq!(reproduce("./ci.sh", &format!("+ go test ./...\n+ go test -tags db ./...\n{GO}\n+ go test .")), tagged);
    assert_eq!(reproduce("gotestsum --format dots -- -tags db ./...", GO), tagged);
}

#[test]
fn there_is_no_command_where_the_log_does_not_show_how_or_where_the_test_ran() {
    for (script, output) in [
        ("./ci.sh", GO),
        ("go test ./...\ngo test -tags db ./...", GO),
        ("go test $FLAGS ./...", GO),
        ("go test -tags \"$(cat tags)\" ./...", GO),
        ("cd $PACKAGE && pytest", PYTEST),
        ("pytest -c /tmp/made.ini", PYTEST),
        ("PYTHONPATH=src pytest", PYTEST),
        ("docker compose run api pytest", PYTEST),
        ("npx turbo run test", PYTEST),
        ("pytest", "FAILED tests/test_a.py::test_a[***] - assert 1 == 2"),
    ] {
        assert_eq!(reproduce(script, output), "none", "{script}");
    }
}

#[test]
fn a_flag_that_holds_code_is_never_copied() {
    let failure =
        "not ok 1 - adds\n  ---\n  location: 'a.test.js:2:1'\n  failureType: 'testCodeFailure'\n  error: 'no'\n  ...";
    let command = "node --import tsx --test '--test-name-pattern=^adds$' a.test.js";
    assert_eq!(reproduce("node --import tsx --test", failure), command);
    assert_eq!(reproduce("node --import 'data:text/javascript,run()' --test", failure), "none");
}

#[test]
fn failsafe_passes_over_the_modules_that_lack_the_test() {
    let failure = "[ERROR] shop.OrderIT.ships -- Time elapsed: 0.1 s <<< FAILURE!\njava.lang.AssertionError: lost";
    assert_eq!(
        reproduce("./mvnw install -DskipTests\n./mvnw -B verify -Pit -Dmaven.test.failure.ignore", failure),
        "./mvnw verify -Pit '-Dit.test=OrderIT#ships' -Dfailsafe.failIfNoSpecifiedTests=false \
         -Dit.failIfNoSpecifiedTests=false"
    );
}

#[test]
fn only_vstest_is_given_a_filter() {
    let script = "dotnet test tests/Shop -c Release --no-build";
    let vstest = "  Failed Shop.Cart.Adds [3 ms]\n  Error Message:\n   Values differ";
    assert_eq!(
        reproduce(script, vstest),
        "dotnet test tests/Shop -c Release --filter 'FullyQualifiedName~Shop.Cart.Adds'"
    );
    assert_eq!(reproduce(script, "failed Shop.Cart.Adds (3ms)\n  Values differ"), "none");
}

#[test]
fn a_package_is_reached_once_by_its_folder_or_else_by_its_name() {
    let jest = "FAIL a.test.js\n  ● adds\n    Error: no\n      at Object.toBe (a.test.js:3:19)";
    let placed =
        format!("{jest}\n/home/runner/work/a/a/libs/till:\n ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command failed");
    for (script, output, start) in [
        ("pnpm --filter @shop/till exec jest", &*placed, "cd libs/till && pnpm exec jest"),
        ("pnpm -r --filter './libs/*' exec jest", &placed, "cd libs/till && pnpm exec jest"),
        ("pnpm --filter till exec jest", jest, "pnpm --filter till exec jest"),
        ("npm exec -w libs/till -- jest --env=node", jest, "cd libs/till && npx jest --env=node"),
        ("npx -w till jest", jest, "npx -w till jest"),
    ] {
        assert_eq!(reproduce(script, output), format!("{start} --runTestsByPath a.test.js -t '^adds$'"), "{script}");
    }
    let vitest =
        " RUN  v4.1.0 /home/runner/work/a/a/libs/till\n⎯⎯⎯ Failed Tests 1 ⎯⎯⎯\n FAIL  a.test.js > adds\nError: no";
    for script in ["npx vitest run --globals --root libs/till", "npx -w libs/till vitest run --globals"] {
        let command = r"cd libs/till && npx vitest run a.test.js --globals -t '^\s?adds$'";
        assert_eq!(reproduce(script, vitest), command, "{script}");
    }
    assert_eq!(reproduce("go -C shop test ./...", GO), "cd shop && go test -run '^TestAdds$' example.com/shop");
}
