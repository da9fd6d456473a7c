//! Rewords the sentences that name a command or an option, for an agent that has only the tools.

use crate::report::escape;

/// Each is long enough not to be found in a log by chance. Where one holds another, it comes first.
const PHRASES: [(&str, &str); 18] = [
    (", or --only-flaky to re-run the flaky ones, one attempt at a time.", "."),
    (
        "Use --all to re-run every failed job anyway",
        "Call `analyze` for the causes. Only a person can re-run them anyway",
    ),
    ("Try again later, or use --all to re-run anyway.", "Try again later."),
    ("Use --all to re-run it anyway.", "Only a person can re-run it anyway."),
    ("Add --wait, or try later.", "Try again when it has ended."),
    ("why it keeps failing, or raise --max-attempts.", "why it keeps failing."),
    ("`ci-triage analyze` says why", "The tool `analyze` says why"),
    ("Run `ci-triage analyze` for the cause.", "Call `analyze` for the cause."),
    ("--test NAME shows a test's", "The argument `test` shows a test's"),
    ("more; --format json lists them all.", "more; narrow the search to see them."),
    ("--since looks further back.", "An earlier `since` looks further back."),
    ("Name another with --job.", "Name another with `job`."),
    ("Add --repo OWNER/NAME", "Set `repo` to OWNER/NAME"),
    ("or its id with --repo OWNER/NAME", "or its id with `repo`"),
    ("Give a run's URL or a log file; see `ci-triage --help`", "Set `input` to a run's URL or a log file"),
    ("only `digest` takes more than one --repo", "the server was started with several repositories. Set `repo` to one"),
    ("check --api-url and GITHUB_API_URL", "the server must be started with another"),
    ("name another with --db", "start the server with another"),
];

/// `text` is plain or Markdown.
pub fn for_tools(text: String) -> String {
    PHRASES
        .iter()
        .fold(text, |text, (said, instead)| text.replace(said, instead).replace(&escape::markdown(said), instead))
}
