//! A page as blocks of plain text, written as HTML or as Markdown. All escaping happens here.

use crate::Drawn;
use crate::draw::printable;

pub(crate) enum Block {
    Heading(usize, String),
    Paragraph(String),
    List(Vec<String>),
    /// Header first.
    Table(Vec<Vec<String>>),
    /// Folded away under a caption. HTML only.
    Listing(&'static str, String),
    /// HTML only.
    Figures(Vec<Drawn>),
}

const STYLE: &str = "
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; border-bottom: 1px solid #ccc }
p, li { max-width: 50rem; overflow-wrap: anywhere }
nav { columns: 18rem } nav a { display: block; break-inside: avoid }
.scroll, pre { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)); gap: 1.5rem }
figure { margin: 0; min-width: 0 } figure svg { width: 100%; height: auto }
summary { cursor: pointer; color: #0058a3; font-size: 14px }
pre { background: #f5f5f5; padding: 1rem; font-size: 13px }
";

fn escaped(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable).collect();
    lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// What stands between backticks is set as code.
fn with_code(text: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { format!("<code>{part}</code>") } else { part.into() }
    };
    escaped(text).split('`').enumerate().map(part).collect()
}

fn html_table(rows: &[Vec<String>]) -> String {
    let row = |(index, cells): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        let cells: String = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    format!(
        "<div class=\"scroll\"><table>\n{}</table></div>",
        rows.iter().enumerate().map(row).collect::<String>()
    )
}

/// One file, which by its own policy loads nothing and runs nothing.
pub(crate) fn html(title: &str, blocks: &[Block]) -> String {
    let (title, mut contents, mut body) = (escaped(title), String::new(), String::new());
    for (index, block) in blocks.iter().enumerate() {
        body += &match block {
            Block::Heading(level, text) => {
                if *level == 2 {
                    contents += &format!("<a href=\"#s{index}\">{}</a>\n", escaped(text));
                }
                format!("<h{level} id=\"s{index}\">{}</h{level}>", escaped(text))
            }
            Block::Paragraph(text) => format!("<p>{}</p>", with_code(text)),
            Block::List(items) => {
                format!(
                    "<ul>{}</ul>",
                    items.iter().map(|it| format!("<li>{}</li>", escaped(it))).collect::<String>()
                )
            }
            Block::Table(rows) => html_table(rows),
            Block::Listing(caption, text) => {
                format!("<details><summary>{caption}</summary><pre>{}</pre></details>", escaped(text))
            }
            Block::Figures(figures) => {
                let figure = |drawn: &Drawn| {
                    let (caption, svg, table) =
                        (escaped(&drawn.caption), drawn.picture.svg(), html_table(&drawn.summary));
                    format!(
                        "<figure><div role=\"img\" aria-label=\"{caption}\">{svg}</div>\
                         <details><summary>Numbers</summary>{table}</details></figure>\n"
                    )
                };
                format!("<div class=\"figures\">{}</div>", figures.iter().map(figure).collect::<String>())
            }
        };
        body.push('\n');
    }
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>{STYLE}</style>\n<h1>{title}</h1>\n<nav>{contents}</nav>\n{body}</html>\n"
    )
}

pub(crate) fn markdown(title: &str, blocks: &[Block]) -> String {
    let plain = |text: &str| -> String {
        let text = printable(&text.split_whitespace().collect::<Vec<_>>().join(" "));
        text.chars().flat_map(|c| "\\`*_[]<&|".contains(c).then_some('\\').into_iter().chain([c])).collect()
    };
    let mut parts = vec![format!("# {}\n", plain(title))];
    parts.extend(blocks.iter().filter_map(|block| match block {
        Block::Heading(level, text) => Some(format!("{} {}\n", "#".repeat(*level), plain(text))),
        Block::Paragraph(text) => Some(format!("{}\n", plain(text))),
        Block::List(items) => Some(items.iter().map(|item| format!("- {}\n", plain(item))).collect()),
        Block::Table(rows) => {
            let line = |row: &Vec<String>| {
                format!("| {} |\n", row.iter().map(|it| plain(it)).collect::<Vec<_>>().join(" | "))
            };
            let mut lines: Vec<_> = rows.iter().map(line).collect();
            lines.insert(1, format!("|{}\n", "---|".repeat(rows[0].len())));
            Some(lines.concat())
        }
        Block::Listing(..) | Block::Figures(_) => None,
    }));
    parts.join("\n")
}
