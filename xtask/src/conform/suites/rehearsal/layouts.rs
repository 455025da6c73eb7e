//! Lays a Markdown manual out as it is published: on pages, and as HTML.

/// How many lines a page holds. The first puts a break before every line.
const PAGE_LENGTHS: [usize; 16] = [1, 2, 3, 5, 7, 11, 17, 23, 31, 40, 47, 52, 55, 60, 66, 80];

/// What stands between two pages. `#` is the page's number, and `@` the last heading.
const BREAKS: [&str; 5] = [
    "\n9.7. Instructions        #\nPTX ISA, Release 9.3\n\n",
    "(continues on next page)\n\n#     Chapter 9. Instruction Set\n\
     \u{c}PTX ISA, Release 9.3\n(continued from previous page)\n",
    "\n9.7. Instructions\n\n#\n\n\u{c}",
    "www.nvidia.com\nParallel Thread Execution ISA     v9.3 | #\n\u{c}@\n",
    "\n--- Page # ---\n",
];

/// The name and the text of each file.
pub fn all(markdown: &str) -> Vec<(String, String)> {
    let plain = plain_text(markdown);
    let paged = |lines, between| (format!("{lines}-lines-{between}.txt"), pages(&plain, lines, BREAKS[between]));
    let mut layouts: Vec<_> = (0..BREAKS.len()).map(|between| paged(PAGE_LENGTHS[0], between)).collect();
    layouts
        .extend(PAGE_LENGTHS[1..].iter().zip((0..BREAKS.len()).cycle()).map(|(&lines, between)| paged(lines, between)));
    layouts.push(("manual.html".into(), html(markdown)));
    layouts
}

/// Lines without markup, with paragraphs wrapped, and whether each is a heading.
fn plain_text(markdown: &str) -> Vec<(String, bool)> {
    const COLUMNS: usize = 100;
    let mut lines = Vec::new();
    for line in markdown.replace('`', "").lines() {
        if line.starts_with(['#', ' ']) {
            lines.push((line.trim_start_matches(['#', ' ']).to_owned(), line.starts_with('#')));
            continue;
        }
        let mut row = String::new();
        for word in line.split_inclusive(' ') {
            if row.len() + word.len() > COLUMNS {
                lines.push((std::mem::take(&mut row), false));
            }
            row += word;
        }
        lines.push((row, false));
    }
    lines
}

fn pages(lines: &[(String, bool)], length: usize, between: &str) -> String {
    let (mut text, mut heading) = (String::new(), "");
    for (number, page) in (1..).zip(lines.chunks(length)) {
        for (line, is_heading) in page {
            heading = if *is_heading { line } else { heading };
            text.extend([line, "\n"]);
        }
        text += &between.replace('#', &format!("{number}")).replace('@', heading);
    }
    text
}

/// The page that Sphinx would write, with its links in headings and its highlighted code.
fn html(markdown: &str) -> String {
    const RUBRICS: [&str; 6] = ["Syntax", "Description", "Semantics", "Examples", "Notes", "Note"];
    let inline = |text: &str| {
        let code = |(index, piece): (usize, &str)| match index % 2 {
            0 => piece.to_owned(),
            _ => format!("<code class=\"docutils literal\"><span class=\"pre\">{piece}</span></code>"),
        };
        text.split('`').enumerate().map(code).collect::<String>()
    };
    let escaped = markdown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let mut page = String::from("<!DOCTYPE html>\n<html><head><script>if (a<b) { c; }</script></head><body>\n");
    let lines: Vec<_> = escaped.lines().filter(|line| !line.trim().is_empty()).collect();
    for block in lines.chunk_by(|a, b| a.starts_with("    ") && b.starts_with("    ")) {
        let (line, level) = (block[0].trim(), block[0].bytes().take_while(|&byte| byte == b'#').count());
        page += &if block[0].starts_with("    ") {
            let code: String = block.iter().map(|line| format!("<span class=\"n\">{}</span>\n", &line[4..])).collect();
            format!(
                "<div class=\"highlight-text\"><div class=\"highlight\"><pre><span></span>{code}</pre></div>\n</div>\n"
            )
        } else if level > 0 {
            format!("<h{level}>{}<a class=\"headerlink\" href=\"#\">\u{f0c1}</a></h{level}>\n", inline(&line[level..]))
        } else if RUBRICS.iter().any(|title| line.ends_with(title)) && line.split(' ').count() <= 3 {
            format!("<p class=\"rubric\">{line}</p>\n")
        } else {
            format!("<p>{}</p>\n", inline(line))
        };
    }
    page + "</body></html>\n"
}
