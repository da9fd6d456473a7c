//! Checks each rule's examples and look-alikes, and what no single rule decides.
//!
//! No secret is written out, so that no scanner takes this repository for leaking. In a template, `{a36}` stands for
//! 36 made-up characters of the alphabet `a`, and what must be masked stands between « and ».

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::{Captures, Regex};

use super::rules::{RULES, Rules};
use super::{MASK, lines, masked, secrets};

fn alphabet(name: &str) -> &'static [u8] {
    match name {
        "a" => b"aB3cD4eF5gH6iJ7kL8mN9oPqRsTuVwXyZ012",
        "b" => b"aB3cD4eF5gH6iJ7kL8mN+oPqRsTuVwXyZ0/2",
        "l" => b"a1b2c3d4e5f6g7h8i9j0klmnopqrstuvwxyz",
        "U" => b"A2B3C4D5E6F7GHIJKLMNOPQRSTUVWXYZ",
        "h" => b"0a1b2c3d4e5f6789",
        _ => b"1234567890",
    }
}

/// The text that a template stands for, and that text as it must be masked.
fn expand(template: &str) -> (String, String) {
    thread_local! {
        static FIELD: Regex = Regex::new(r"\{([ablUhd])([0-9]+)\}").unwrap();
        static SECRET: Regex = Regex::new("«[^»]*»").unwrap();
    }
    let fill = |field: &Captures| -> String {
        let letters = alphabet(&field[1]);
        (0..field[2].parse().unwrap()).map(|at: usize| char::from(letters[at * 7 % letters.len()])).collect()
    };
    let marked = FIELD.with(|field| field.replace_all(template, fill));
    (marked.replace(['«', '»'], ""), SECRET.with(|secret| secret.replace_all(&marked, MASK).into_owned()))
}

#[track_caller]
fn check<T: AsRef<str>>(templates: impl IntoIterator<Item = T>) {
    let mut wrong = Vec::new();
    for (text, wanted) in templates.into_iter().map(|template| expand(template.as_ref())) {
        let (once, again) = (secrets(&text), secrets(&wanted));
        if once != wanted || again != wanted {
            wrong.push(format!("{text}\n   gave {once}\n   then {again}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each rule's id, examples and look-alikes.
fn samples() -> Vec<(String, Vec<String>, Vec<String>)> {
    let tables = [include_str!("tokens.toml"), include_str!("names.toml"), include_str!("patterns.toml")];
    let of_rule = |(id, rule): (String, toml::Value)| {
        let list = |key: &str| -> Vec<String> { rule[key].clone().try_into().unwrap() };
        let Some(body) = rule.get("example").and_then(toml::Value::as_str) else {
            return (id, list("examples"), list("look_alikes"));
        };
        let examples = list("prefixes").iter().map(|prefix| format!("got «{prefix}{body}», é")).collect();
        (id, examples, vec![rule["look_alike"].as_str().unwrap().to_owned()])
    };
    tables.into_iter().flat_map(|table| table.parse::<toml::Table>().unwrap()).map(of_rule).collect()
}

#[test]
fn every_rule_masks_its_examples_and_leaves_its_look_alikes() {
    check(samples().into_iter().flat_map(|(id, examples, look_alikes)| {
        assert!(!examples.is_empty() && examples.iter().all(|example| example.contains('«')), "{id}");
        assert!(!look_alikes.is_empty() && !look_alikes.concat().contains('«'), "{id}");
        examples.into_iter().chain(look_alikes)
    }));
}

#[test]
fn the_tables_find_their_examples_without_the_search_for_random_strings() {
    let examples = samples().into_iter().flat_map(|(_, examples, _)| examples);
    let plain = examples.map(|example| expand(&example)).filter(|(text, _)| !text.contains(['\\', '%']));
    let missed: Vec<_> = plain.filter(|(text, wanted)| masked(text, RULES.find(text)) != *wanted).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn escapes_hide_nothing() {
    check([
        r#""a\n«ghp_{a36}»\n""#,
        "x-access-token%3A«ghp_{a36}»%40host",
        r#"{\\\"api_key\\\":\\\"«{h32}»\\\"}"#,
        r"https:\/\/me:«swordfish»@example.com\/a",
        "{&quot;password&quot;:&quot;«swordfish»&quot;}",
        "job deploy-«ghs_{a36}»",
    ]);
}

#[test]
fn a_random_string_is_masked_if_it_has_a_prefix_or_is_called_a_secret() {
    check([
        "sent acme_live_«{a32}»",
        "Incorrect API key provided: «{a32}».",
        "the key was refused («{b40}»)",
        "deploy.sh: line 9: «{a32}»: command not found",
        "as «M{a25}.{a6}.{a38}»",
    ]);
}

#[test]
fn hashes_ids_and_symbols_are_left_alone() {
    check([
        "{h64}",
        "HEAD is now at {h40} Rotate the token",
        "integrity checksum failed for key: wanted sha512-{b86}== but got sha384-{b64}",
        "example.com/auth v1.2.0 h1:{b43}=",
        "Host key fingerprint is SHA256:{b43}",
        "auth failed, request id: {a32} (req_{a32})",
        "undefined reference to `_ZN4auth5Token7refreshERKNSt7__cxx1112basic_stringIcSt11char_traitsIcEEE'",
        "FAILED TokenServiceTest_RefreshesExpiredOAuth2TokenAfter401Response",
        "cannot open key /tmp/build-{a32}/out.o",
    ]);
}

#[test]
fn a_key_is_masked_behind_any_prefix_whichever_of_its_lines_were_kept() {
    let [begin, end] = ["BEGIN", "END"].map(|verb| format!("-----{verb} RSA PRIVATE KEY-----"));
    let key = [&begin, "«{b64}»", "«{b64}»", "«{a10}==»", &end, "error: build failed at {h40}"];
    for prefix in ["", "#12 0.53 ", "E   ", "web-1  | ", "[INFO] ", "- "] {
        for (first, last) in [(0, 6), (1, 6), (3, 6), (0, 4), (1, 4), (2, 3)] {
            let templates = key[first..last].iter().map(|line| expand(&format!("{prefix}{line}")));
            let (mut kept, wanted): (Vec<_>, Vec<_>) = templates.unzip();
            lines(kept.iter_mut());
            assert_eq!(kept, wanted);
        }
    }
    check([
        format!("{begin}\n«{{a36}}==»\n{end}"),
        format!("bad: {begin} «{{b64}} {{b64}} Qw== »{end} at line 3"),
        format!("{begin}\nError: the file has no key in it"),
        format!("expected {begin} or {end}"),
    ]);
}

#[test]
fn a_value_is_masked_under_the_line_that_names_it() {
    let templates = [
        "- name: DB_PASSWORD\n  value: «swordfish»\n- name: REGION\n  value: north",
        "\"Name\": \"/prod/db/password\",\n\"Type\": \"SecureString\",\n\"Value\": \"«swordfish»\",",
        "<key>ApiToken</key>\n<string>«{h32}»</string>\n<key>Build</key>\n<string>{h32}</string>",
        "  passphrase: >-\n    «correct horse»\n    «battery»\n  region: north",
        "- value: «swordfish»\n  name: DB_PASSWORD\n- value: north\n  name: REGION",
        "<property name=\"password\">\n  <value>«swordfish»</value>",
        "<adminPassword>\n  «swordfish»\n</adminPassword>",
        "\"client_secret\":\n  \"«{h32}»\",",
        "Your API token is:\n«{h32}»",
        "DEPLOY_TOKEN<<EOF\n«{h32}»\nEOF",
        "deploy --password \\\n  «hunter22» \\\n  --verbose",
        "args:\n  - --token\n  - «{h32}»\n  - build22",
        "api_keys:\n  - «{h32}»\n  - «{a24}»\nhosts:\n  - {h32}",
        "\"passwords\": [\n  \"«hunter22»\",\n  \"«hunter23»\"\n],",
        "kind: Secret\nstringData:\n  dsn: «north»\n  file: |\n    «row»\ntype: Opaque",
        "data:\n  ca: «{a12}»\nkind: Secret\n---\ndata:\n  mode: fast\nkind: ConfigMap",
        "\"db\": {\n  \"sensitive\": true,\n  \"type\": \"string\",\n  \"value\": \"«swordfish»\"\n}",
        "\"db_password\": {\n  \"value\": \"«swordfish»\"\n},\n\"region\": {\n  \"value\": \"north\"",
        "[\"password\"]=>\nstring(10) \"«sword fish»\"\n[\"user\"]=>\nstring(5) \"north\"",
        "[\"password\":\"User\":private]=>\nstring(9) \"«swordfish»\"",
        "Use this password to finish the set-up:\n\n«{h32}»\n\nIt is also in a file",
        "The new password is:\n\n    «Hunter22!»",
        "DB_PASSWORD\n«Hunter22!»\nREGION\nnorth",
        "API keys:\n  * «{a24}»\n  * «Hunter22!»\nHosts:\n  * North22",
        "Tokens:\n  1. «{a16}»\n  2) «{h32}»",
        // None of these is one.
        "The password was wrong in these tests:\n  * test_login2\n  * LoginTest.java:12",
        "A secret was found in the commit:\n{h40}",
        "Cache keys:\n  * {h32}",
        "DB_PASSWORD\nAWS_S3_BUCKET",
        "Password:\nSorry, try again.",
        "if not password:\n    raise_error2()",
        "restore-keys: |\n  Linux-{h64}",
        "password:\n  min_length: 12",
        "credentials: |\n  region=eu-west-1",
        "- name: TOKEN\n  valueFrom:\n- name: MODE\n  value: fast22",
    ];
    for prefix in ["", "#12 0.53 ", "web-1  | ", "+ "] {
        check(templates.map(|lines| prefix.to_owned() + &lines.replace('\n', &format!("\n{prefix}"))));
    }
}

#[test]
fn a_value_is_masked_in_its_row_or_its_column_of_a_table() {
    check([
        "| Admin password | «hunter22» | never |",
        "│ api_token │ «{h16}» │",
        " password | «hunter22»",
        "unseal_key     «{h32}»",
        "<name>fs.secret.key</name> <value>«{a20}»</value>",
        "| user | password |\n|------|----------|\n| app1ci | «hunter22» |\n| bo | «hunter23» |\ndone in build22",
        "NAME     ACCESS TOKEN     AGE\nbuild22  «{h32}»  12d",
        "User name,Secret access key\nbuild22,«{b40}»",
        "│ db_password │ string │ «Hunter22!» │",
        "user,password,host\napp,«hunter22»,db22",
        // None of these is one.
        "| test_password | failed | ubuntu-22.04 |",
        "| test_token | 12.53ms |",
        "cat env | grep token | base64",
        "auth-1  | listening on port8080",
        "cairo    libsecret\nzlib     log4cplus",
        "NAME  SECRETS  AGE\nbuild22  1  12d",
    ]);
}

#[test]
fn a_value_is_masked_where_a_trace_shows_it_piped_into_a_login() {
    check([
        "+ echo «swordfish»\n+ docker login -u me --password-stdin",
        "++ gh auth login --with-token\n++ printf %s «hunter22»",
        "+ echo 'Logging in'\n+ docker login -u me --password-stdin\n+ echo done",
        "+ echo build22\n+ docker push shop",
    ]);
}

#[test]
fn every_value_of_a_list_or_a_change_is_masked() {
    check([
        r#"{"passwords": ["«swordfish»", "«hunter22»"], "hosts": ["db22.local"]}"#,
        "api_keys=[«{h32}», «{a24}»] took 20ms",
        r#"'token': ['«{h32}»', '«{a24}»'], 'id': '{h32}'"#,
        r#"~ db_password = "«swordfish»" -> "«hunter22»" # forces replacement"#,
        r#"+ api_token = null -> "«{h32}»""#,
        "credentials=('ci', '«hunter22»')",
        "secrets = ['«{h32}»']",
        "Map(user -> build22, password -> «hunter22»)",
        // None of these is one.
        r#"{'password': ['This field is required.', 'Make it longer.']}"#,
        "* [new branch] 12-reset-password -> origin/12-reset-password",
        "jwt: 8.5.1 -> 9.0.0",
    ]);
}

#[test]
fn base64_is_masked_if_it_hides_a_secret() {
    use base64::Engine;
    let encoded = |text: &str| base64::prelude::BASE64_STANDARD.encode(text);
    let hidden = ["deploy:hunter22", "postgres://app:swordfish@db/shop", r#"{"password": "swordfish"}"#];
    check(hidden.map(|text| format!("got «{}» back", encoded(text))));
    check(["010:Repository1296269", "https://example.com/a1", "an ordinary sentence"].map(encoded));
}

#[test]
fn a_token_is_masked_on_each_line_that_it_is_broken_over() {
    check([
        "sent «ghp_{a6}»\n«{a30}» to the server",
        "sent «ghp_{a30}»\n  «{a6}»",
        "token:\n«ghp_{a11}»\n«{a25}»",
        "«github_pat_{a20}»\n«{a40}»\n«{a22}»: refused",
        "sent «ghp_{a36}»\nx86_64 is not supported",
        "HEAD is now at\n{h40}",
    ]);
}

#[test]
fn the_lines_of_an_ordinary_job_compile_no_regex() {
    let rules = Rules::load();
    for line in [
        "  token: ***",
        "  persist-credentials: true",
        "Secret source: Actions",
        "Download action repository 'actions/checkout@v4' (SHA:{h40})",
        "[command]/usr/bin/git config --local http.https://github.com/.extraheader AUTHORIZATION: basic ***",
        "Cache restored from key: setup-python-Linux-x64-pip-{h64}",
        "npm_config_cache=/home/runner/.npm",
    ] {
        assert!(rules.find(&expand(line).0).is_empty(), "{line}");
    }
    let compiled = || rules.rules.iter().filter(|rule| rule.is_compiled()).count();
    assert_eq!(compiled(), 0);
    rules.find(&expand("ghp_{a36}").0);
    assert_eq!(compiled(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_keeps_its_lines(
        text in r#"(token|PASSWORD|key|name: |value: |://|ghp_|mysql -p|-----END PRIVATE KEY|%3A|aB3aB3aB3aB3|s: \[|: \||data:| -> |  |[=:@"'\\ <>{;,|│é€\n]){0,30}"#
    ) {
        prop_assert_eq!(secrets(&text).matches('\n').count(), text.matches('\n').count());
    }
}
