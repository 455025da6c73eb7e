//! `import` neither misses nor invents a form silently, however a manual is laid out.

use crate::commands::{SPEC, run};

const SECTION: [&str; 13] = [
    "9.7.1.1. Some Instructions: frob",
    "frob",
    "Syntax",
    "frob.level  d,",
    "    [a];",
    "frob.twice.u32 d, [a]",
    "frob.thrice.u32",
    "    d, [a], size;",
    ".level = { .u32,",
    "    .u64, .wide }",
    "size = { 4, 8 };",
    "Description",
    "frob.never.u32 d;",
];

/// What may fall between any two lines.
const INTERRUPTIONS: [&str; 19] = [
    "\n9.7. Instructions        193\nPTX ISA, Release 9.6\n",
    "9.7. Instructions\n\n193\n\n\u{c}",
    "194   Chapter 9. Instruction Set\n\u{c}PTX ISA, Release 9.6",
    "9.7.1.2. Some Instructions: knob   193",
    "9.7.1.1. Some Instructions: frob",
    "(continues on next page)\n\u{c}(continued from previous page)",
    "www.nvidia.com\nParallel Thread Execution ISA v9.6 | 193",
    "https://docs.nvidia.com/cuda/index.html  12/300",
    "193",
    "- 193 -",
    "[Page 193 of 400]",
    "<!-- page 193 -->\n---",
    "```\n\n```ptx",
    "##### Vector forms",
    "9.7.1.1.1. Vector forms",
    "Vector forms",
    "**With `.wide`:**",
    "Note",
    "Deprecation Note\nThe frob.old form is\ngone in version 6.0.",
];

fn import_files(files: &[(&str, &str)], manual: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), &[files, &[("spec", SPEC)]].concat(), &format!("import {manual} --spec spec"))
}

fn import(manual: &str) -> (i32, String) {
    import_files(&[("manual", manual)], "manual")
}

fn without_places((status, report): (i32, String)) -> (i32, Vec<String>) {
    let finding = |line: &str| line.split_once(": ").map_or(line, |(_, finding)| finding).to_owned();
    (status, report.lines().map(finding).collect())
}

#[test]
fn page_breaks_and_subheadings_change_nothing() {
    let (status, report) = import(&SECTION.join("\n"));
    assert!(status == 1 && !report.contains("typo:") && !report.contains("never"), "{report}");
    assert!([".twice", ".thrice", ".wide"].iter().all(|word| report.contains(&format!("lacks `{word}`"))), "{report}");
    let expected = without_places((status, report));

    for interruption in INTERRUPTIONS {
        let everywhere = SECTION.join(&format!("\n{interruption}\n"));
        assert_eq!(without_places(import(&everywhere)), expected, "{everywhere}");
        // Without a description, the section ends with the file.
        let unfinished = SECTION[..11].join(&format!("\n{interruption}\n"));
        assert_eq!(without_places(import(&unfinished)), expected, "{unfinished}");
    }
    for line_end in ["\u{c}", "\n\u{c}", "\r", "\r\n"] {
        assert_eq!(without_places(import(&SECTION.join(line_end))), expected, "{line_end:?}");
    }
    for split in 3..11 {
        let (first, second) = (SECTION[..split].join("\n"), SECTION[split..].join("\n"));
        assert_eq!(without_places(import_files(&[("1.txt", &first), ("2.txt", &second)], ".")), expected);
        for title in ["Syntax", "Syntax (continued)", "Examples"] {
            assert_eq!(without_places(import(&format!("{first}\n{title}\n{second}"))), expected, "{title}");
        }
    }
}

#[test]
fn a_footer_hides_neither_a_form_nor_a_set() {
    let footer = INTERRUPTIONS[0];
    let (status, report) = import(&format!("Syntax\nfrob.u32 d, [a];\n{footer}\nfrob.twice.u32 d, [a];\nDescription"));
    assert!(status == 1 && report.starts_with("manual:7: new modifiers: `frob` lacks `.twice`"), "{report}");
    assert_eq!(import(&format!("Syntax\nfrob.level d, [a];\n{footer}\n.level = {{ .u64 }};\nDescription")).0, 0);
}

#[test]
fn what_is_neither_notation_nor_harmless_is_reported_and_never_drafted() {
    for line in [
        "frob.twice.u32 d, [a];      193",
        "PTX ISA, Release 9.6   frob.twice.u32 d, [a];",
        "## frob.twice.u32 d, [a];",
        "`frob.twice.u32 d, [a];`",
        "Also frob.twice.u32 d, a",
        "See frob.twice.u32",
        "frob.twice.u32 d, a:",
        "frob.twice.u32 d:",
        "The .type may also be .b16",
        ".type takes also .b16",
        "vector forms",
        "frob twice",
        "vector",
        "@version 1.0;",
        "/* frob.twice.u32 d, [a];",
    ] {
        let (status, report) = import(&format!("Syntax\nfrob.u32 d, [a];\n{line}\nfrob.s32 d, [a];\nDescription\n"));
        assert!(status == 1 && report.starts_with("manual:3: typo: "), "{line}: {report}");
        assert!(report.contains("lacks 0 instructions and forms of 0 others; 1 new typos"), "{line}: {report}");
    }
}

#[test]
fn a_short_line_of_syntax_is_not_taken_for_furniture() {
    let report = import("Syntax\nfrob.mode d, [a];\n.mode = { .u32,\nNaN,\nInf\n};\nfrob.u32 d, [a],\n16\n;").1;
    assert!(report.contains("lacks `.NaN`, `.Inf`") && report.contains("frob.u32 d, [a], 16;"), "{report}");
    let report = import("Syntax\nfrob.up\nfrob.down\n").1;
    assert!(report.contains("lacks `.up`") && report.contains("lacks `.down`"), "{report}");
}

#[test]
fn no_section_goes_unseen() {
    let first = "## 1.1. Some Instructions: `frob`\nSyntax\nfrob.u32 d, [a];\n";
    let second =
        |rest: &str| import(&format!("{first}Description\n## 1.2. Some Instructions: `knob`\n{rest}\nDescription"));
    for rest in ["Release 9.6 Syntax\nknob d;", "Syntax\nSee the figure below", "Syntax"] {
        let (status, report) = second(rest);
        assert!(status == 1 && report.contains("`Syntax` is missing here, or has no form"), "{report}");
    }
    for manual in [
        format!("{first}## 1.2. Some Instructions: `knob`\n`knob`\nLike `frob.u32`, but faster.\nSyntax\nknob d;"),
        format!("{first}## 1.2. Some Instructions: knob.up\nknob.up\nTurns.\nSyntax\nknob d;"),
        "## 1.1. Directives: `.thing`\n## Knobs\nSyntax\nknob d;".into(),
        "Syntax\n.type = { .u32 };\nknob.type d;".into(),
    ] {
        let report = import(&manual).1;
        assert!(report.contains("new instruction: `knob`") && report.contains(" 0 new typos"), "{report}");
    }
}

#[test]
fn sphinx_html_is_read_from_rubric_to_rubric() {
    let page = r##"<script>let a = "<p class='rubric'>Syntax</p><pre>script.u32 d;</pre>";</script>
<h4><span class="section-number">9.7.1.1. </span>Some Instructions: <a href="#knob"><code class="literal"><span
 class="pre">knob.up</span></code></a><a class="headerlink" href="#knob">#</a></h4>
<p class="rubric">Syntax</p>
<div class="highlight"><pre><span></span><span class="linenos">1</span><span class="n">knob</span>.up.b32 d, a;
// a -&gt; d
</pre></div>
<p>With a
<code>.wide</code> result:</p><!-- <pre>comment.u32 d;</pre> -->
<table><tr><th><p>Name</p></th><th><p>Description</p></th></tr></table>
<pre>

knob.up.wide&#46;b32&nbsp;d, a;<br>knob.up.b64 d, a;</pre>
<p class="rubric">Notes</p>
<pre>knob.never.b32 d, a;</pre>"##;
    let expected = "manual:5: new instruction: `knob.up`\nmanual:5: new form: knob.up.b32 d, a;\n\
        manual:13: new form: knob.up.wide.b32 d, a;\nmanual:13: new form: knob.up.b64 d, a;\n1 Syntax sections";
    let (status, report) = import(page);
    assert!(status == 1 && report.starts_with(expected), "{report}");
    assert_eq!(import_files(&[("index.html", page)], ".").1.replace("./index.html", "manual"), report);

    // Before the description, a rubric is a subheading.
    let described = import(&format!("{page}<p class=\"rubric\">Description</p><pre>knob.later.b32 d;</pre>")).1;
    assert!(described.contains("knob.never.b32") && !described.contains("later"), "{described}");
}
