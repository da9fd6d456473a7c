use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::patterns::Catalogue;

fn test(name: &str) -> TestId {
    name.to_owned().into()
}

fn assert_holds(title: &str, parts: &[&str]) {
    assert!(
        length(title) <= CHARS && parts.iter().all(|part| title.contains(part)),
        "{title:?} lacks one of {parts:?}"
    );
}

#[test]
fn a_long_message_keeps_its_subject_and_its_fault() {
    for (said, parts) in [
        (
            "Get \"https://files.larkspur.io/releases/channels/stable/2031/linux/amd64/jars.zip?signature=AbCdEfGhIjKlMnOp\": \
             read tcp 10.1.0.82:52774->203.0.113.9:443: read: connection reset by peer",
            ["files.larkspur.io", "connection reset by peer"],
        ),
        (
            "/srv/builds/larder/modules/storage/src/main/resources/migrations/2031/spring/add_lids_to_jars.sql has an \
             unexpected checksum",
            ["add_lids_to_jars.sql", "unexpected checksum"],
        ),
        (
            "Failed to execute goal org.larkspur.plugins:shelf-maven-plugin:3.1.0:stack (default) on project larder: Could \
             not transfer artifact org.larkspur.kitchen:lids:pom:3.0.2 from/to the mirror that the settings give: Blocked \
             mirror for repositories -> [Help 1]",
            ["lids:pom:3.0.2", "Blocked mirror"],
        ),
        (
            "io.larkspur.kitchen.storage.internal.ShelfException: io.larkspur.kitchen.storage.internal.shelves.TopShelf@1b6d \
             [height = 3, width = 40, jars = 12, lids = 12] is already full",
            ["TopShelf", "is already full"],
        ),
    ] {
        assert_holds(&of_sentence(said), &parts);
    }
}

#[test]
fn labels_the_checkout_and_advice_are_left_out() {
    let said = "✖ Error: /home/runner/work/larder/larder/conf/jars.toml is missing. See the manual for more.";
    assert_eq!(of(&Parts { said, ..Parts::default() }, Catalogue::built_in().paths()), "conf/jars.toml is missing");
}

#[test]
fn a_summary_leads_only_words_that_it_adds_to() {
    let title = |said, summary| of(&Parts { said, summary: Some(summary), ..Parts::default() }, &Paths::default());
    assert_eq!(title("code E401", "The registry refused the token"), "The registry refused the token: code E401");
    assert_eq!(title("no disk is mounted at /jars", "A disk is not mounted"), "no disk is mounted at /jars");
    assert_eq!(title("Error: build failed", "The bundle is too large"), "The bundle is too large");
}

#[test]
fn a_file_or_a_host_stands_in_for_a_missing_subject() {
    let place = Location { path: "src/jar.rs".to_owned().into(), line: Some(4), ..Location::default() };
    let title = |said, location, host| of(&Parts { said, location, host, summary: None }, &Paths::default());
    assert_eq!(title("mismatched types [E0308]", Some(&place), None), "mismatched types (jar.rs) [E0308]");
    assert_eq!(title("`lid` is never used", Some(&place), None), "`lid` is never used");
    assert_eq!(title("Read timed out", None, Some("dl.larkspur.io")), "Read timed out (dl.larkspur.io)");
}

#[test]
fn a_tests_name_gives_way_to_its_message() {
    let said = "IllegalStateException: the shelf `top` is already full, and takes no more jars";
    for (name, short) in [
        ("io.larkspur.kitchen.storage.ShelfIntegrationTest.stacksJars", "stacksJars"),
        ("Larder › the shelves of the north wall › stacks jars", "stacks jars"),
        ("tests/test_shelf.py::test_stacks[a-very-long-case-with-many-parameters]", "test_stacks"),
    ] {
        let title = of_test(&test(name), said, &Paths::default());
        assert_holds(&title, &[short, "`top` is already full"]);
        assert!(split_at_name(&title, &test(name)).is_some_and(|(shown, _)| shown.ends_with(short)), "{title}");
    }
}

#[test]
fn long_values_are_shown_where_they_differ() {
    let [expected, actual] = ["plums", "pears"].map(|end| format!("{} and {end}", "apples, ".repeat(20)));
    assert_holds(&of_comparison(&test("lists_fruit"), &expected, &actual), &["lists_fruit", "plums", "pears"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_makes_one_short_line(
        [name, said] in prop::array::uniform2("(é|漢|a\\.B|/x|https://|::|: |\\. |[(\\[{\"')\\]} \n]|not |but | › |0123456789abcdef){0,90}")
    ) {
        let (name, paths) = (test(&name.replace('\n', " ")), Paths::default());
        let parts = Parts { said: &said, summary: Some(&name), host: Some(&name), location: None };
        for title in [of(&parts, &paths), of_test(&name, &said, &paths), of_comparison(&name, &said.replace('\n', " "), &name)] {
            prop_assert!(length(&title) <= CHARS && !title.contains('\n'), "{title:?}");
        }
    }
}
