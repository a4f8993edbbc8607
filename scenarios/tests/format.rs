//! The lesson format, tried on the manual's own example and on spoilt copies of it.

use cluster::Profile;
use partscope_scenarios::{Lesson, Node, check, export};
use session::Timeline;

fn example() -> &'static str {
    let manual = include_str!("../../docs/writing-lessons.md");
    manual.split("````").nth(1).and_then(|block| block.strip_prefix("markdown\n")).expect("the manual has an example")
}

fn faults(text: &str) -> Vec<String> {
    let faults = Lesson::parse(text).map_or_else(|fault| vec![fault], |lesson| check(&lesson).faults);
    faults.iter().map(ToString::to_string).collect()
}

#[test]
fn the_example_holds_however_it_is_saved() {
    let from_windows = format!("\u{feff}{}", example().replace('\n', "\r\n"));
    let in_chinese = example().replace("The table holds ", "表里有").replace("Insert again", "再插入一次");
    for text in [example(), &from_windows, &in_chinese] {
        let report = check(&Lesson::parse(text).unwrap());
        assert_eq!((report.faults, report.claims), (vec![], 4));
    }
}

#[test]
fn each_fault_is_found_at_its_place() {
    let cases = [
        ("partscope: 1", "partscope: 2", "2:1: This lesson is in format 2"),
        ("partscope: 1\n", "", "1:1: A lesson starts with"),
        ("minutes: 3", "minutes: soon", "5:1: `minutes` is a whole number"),
        ("minutes: 3", "colour: red", "5:1: The header has"),
        ("holds [two]", "有 [three]", "19:13: The lesson says three, but the engine says 2"),
        ("FROM visits\")", "FROM visits)", "19:21: This claim is not well formed"),
        ("[x] [2](=)", "[x] [1](=)", "24:9: The lesson says 1, but the engine says 2"),
        ("[x] [2](=)", "[x] 2", "21:1: The right option needs a claim"),
        ("[ ] 1", "[x] 1", "21:1: A prediction has two options or more"),
        ("#part)", "#prat)", "19:67: The glossary has no entry `prat`"),
        ("INTO visits VALUES (3)", "INTO visits VALUES (3); SELECT nonsense", "27:39: Code: 47"),
        ("VALUES (3);", "VALUES (3); -- { serverError TOO_MANY_PARTS }", "27:1: "),
        ("part: all_2_2_0", "part: all_9_9_0", "31:1: The stage cannot show this"),
        ("part: all_2_2_0", "column: name", "31:1: The stage cannot show this"),
        ("part: all_2_2_0", "where: name = 1", "31:1: The stage cannot show this"),
        ("part: all_2_2_0", "lens: wide", "31:1: The lens is"),
        ("stage\npart: all_2_2_0", "result\n3", "32:1: The step prints:\n2"),
        ("stage\npart: all_2_2_0", "sql check\nSELECT count() = 9 FROM visits", "32:1: This check does not give 1"),
        ("stage\npart: all_2_2_0", "sql\nSELECT 1", "31:1: This step already has"),
        ("sql setup", "sql setpu", "14:1: After `sql` comes"),
        ("SIM WAIT 1 HOUR", "OPTIMIZE TABLE visits", "51:1: This wrong attempt meets the goal"),
        ("> **Hint:** ", "", "39:1: A challenge needs a `> **Hint:**`"),
    ];
    for (good, bad, expected) in cases {
        let found = faults(&example().replacen(good, bad, 1));
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "{bad}: {found:?}");
    }
}

#[test]
fn html_scripts_and_images_are_inert() {
    let markup = "<script>alert(1)</script>\n\n<b onclick=x>a</b> [b](javascript:alert(1)) <data:text/html,c> ![d](https://example.com/d.png)";
    let lesson = Lesson::parse(&example().replace("The new row has a part to itself.", markup)).unwrap();
    let prose = &lesson.steps[0].after.prose;
    assert!(Node::walk(prose).iter().all(|node| matches!(node, Node::Text(_) | Node::Element("p" | "span", _))));
    assert_eq!(Node::plain(prose), "<script>alert(1)</script> <b onclick=x>a</b> b data:text/html,c d");
}

#[test]
fn a_file_that_is_cut_short_or_absurd_gets_a_fault() {
    for (end, _) in example().char_indices() {
        if let Err(fault) = Lesson::parse(&example()[..end]) {
            assert!(fault.line <= example()[..end].lines().count() + 1, "{fault}");
        }
    }
    assert!(faults(&format!("{}\n{}", example(), ">".repeat(10_000)))[0].contains("limit of 32 levels"));
    assert!(faults(&example().repeat(2_000))[0].contains("limit of 1 MiB"));
}

#[test]
fn a_session_exports_as_a_lesson_that_holds_and_as_plain_sql() {
    let mut session = Timeline::new(Profile::Server);
    let script = "CREATE TABLE t (s String) ENGINE = MergeTree ORDER BY s; INSERT INTO t VALUES ('\n```\n<b>');
        SELECT * FROM t; SIM WAIT\n1 HOUR; SELECT x FROM t; -- { serverError UNKNOWN_IDENTIFIER }\nSELECT 1";
    session.run_script(script).1.unwrap();
    let steps: Vec<_> = session.steps().iter().collect();

    let lesson = Lesson::parse(&export::as_lesson(&steps)).unwrap();
    let report = check(&lesson);
    assert_eq!((lesson.steps.len(), report.faults, report.claims), (2, vec![], 2));

    let prose = lesson.steps.iter().flat_map(|step| [&step.before.prose, &step.after.prose]);
    assert!(prose.map(|prose| Node::plain(prose)).all(|text| text.starts_with("Say what") && !text.contains("<b>")));

    let sql = export::as_sql(&steps);
    assert!(sql.contains("-- SIM WAIT\n-- 1 HOUR;\n"), "{sql}");
    assert_eq!(sql::split(&sql).len(), steps.len() - 1);
}
