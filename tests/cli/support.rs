//! Runs the real binary in an empty folder, with a clean environment and no way to reach GitHub.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use serde_json::Value;
use tempfile::TempDir;

/// The discard port: nothing listens there.
const NO_API: &str = "http://127.0.0.1:9";
/// The moment at which the binary's simulated clock starts. A wait moves it on at once.
pub const CLOCK: &str = "CI_TRIAGE_SIMULATED_CLOCK";

/// The path of a file under `fixtures/`.
pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A temporary folder that is the binary's home and working folder.
pub struct Sandbox {
    folder: TempDir,
    env: Vec<(String, String)>,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), env: Vec::new() }
    }

    /// Sets a variable for every later run, such as `GITHUB_API_URL` for a test's server.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ci-triage"));
        command.env_clear().current_dir(self.path()).stdin(Stdio::null());
        command.envs(["PATH", "SYSTEMROOT"].iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.env("HOME", self.path()).env("XDG_DATA_HOME", self.path().join(".data"));
        command.env("USERPROFILE", self.path()).env("APPDATA", self.path().join(".data"));
        command.env(CLOCK, jiff::Timestamp::now().to_string());
        command.env("GITHUB_API_URL", NO_API).envs(self.env.iter().cloned());
        command
    }

    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Outcome {
        self.command().args(args).output().unwrap().into()
    }

    /// Runs git here, which must succeed. The arguments are separated by spaces.
    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path()).env("HOME", self.path());
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(args.split(' '));
        let outcome = Outcome::from(git.output().unwrap());
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome.stdout.trim().to_owned()
    }

    /// Runs with `input` on standard input.
    pub fn pipe(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Outcome {
        let mut command = self.command();
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            // The binary may refuse an input before it has read all of it.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap().into()
        })
    }

    /// Runs with `--format json`, which must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let outcome = self.run(&[args, &["--format", "json"]].concat());
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome.json()
    }
}

impl Outcome {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code().expect("the binary was killed by a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}
